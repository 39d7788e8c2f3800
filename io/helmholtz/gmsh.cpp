#include <algorithm>
#include <cmath>
#include <keel/io/helmholtz/gmsh.hpp>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <unordered_map>

namespace keel::helmholtz {
namespace {

struct ElementType {
  int dim, nodes;
  const char* name;
};

/// Gmsh's types of first and second order, from 1.
constexpr std::array<ElementType, 19> element_types{{{1, 2, "lines"},
                                                     {2, 3, "triangles"},
                                                     {2, 4, "quadrilaterals"},
                                                     {3, 4, "tetrahedra"},
                                                     {3, 8, "hexahedra"},
                                                     {3, 6, "prisms"},
                                                     {3, 5, "pyramids"},
                                                     {1, 3, "second-order lines"},
                                                     {2, 6, "second-order triangles"},
                                                     {2, 9, "second-order quadrilaterals"},
                                                     {3, 10, "second-order tetrahedra"},
                                                     {3, 27, "second-order hexahedra"},
                                                     {3, 18, "second-order prisms"},
                                                     {3, 14, "second-order pyramids"},
                                                     {0, 1, "points"},
                                                     {2, 8, "second-order quadrilaterals"},
                                                     {3, 20, "second-order hexahedra"},
                                                     {3, 15, "second-order prisms"},
                                                     {3, 13, "second-order pyramids"}}};

/// The type that Keel takes in each dimension.
constexpr std::array usable_types{15, 1, 3, 5};

/// Gmsh goes round each face; Keel's x runs fastest.
constexpr std::array gmsh_vertex{0, 1, 3, 2, 4, 5, 7, 6};

using Tag = std::int64_t;
using DimAndTag = std::pair<int, Tag>;

class GmshReader {
 public:
  explicit GmshReader(TextFile& file) : file_(file) {}

  CoarseMesh read() {
    while (!file_.at_end()) {
      const std::string section = to_lower(file_.word("a section"));
      if (!section.starts_with('$') || (version_ == 0 && section != "$meshformat" && section != "$comments")) {
        file_.fail("expected ",
                   version_ == 0 ? "$MeshFormat, with which a Gmsh file starts" : "a section such as $Nodes",
                   ", found ", TextFile::quote(section));
      }
      file_.rest_of_line();
      read_section(section.substr(1));
    }
    return assemble();
  }

 private:
  void read_section(const std::string& name) {
    if (name == "meshformat") {
      read_format();
    } else if (name == "physicalnames") {
      read_names();
    } else if (name == "entities" && version_ == 4) {
      read_entities();
    } else if (name == "nodes") {
      version_ == 4 ? read_node_blocks() : read_node_list();
    } else if (name == "elements") {
      version_ == 4 ? read_element_blocks() : read_element_list();
    } else if (name == "partitionedentities") {
      file_.fail("the mesh is partitioned; save it in one piece, and Keel will share it out");
    } else {
      while (!file_.at_end() && to_lower(file_.peek_word()) != "$end" + name) file_.rest_of_line();
    }
    const std::string_view last = file_.word("the end of the section");
    if (to_lower(last) == "$end" + name) return;
    file_.fail("expected the end of the section, found ", TextFile::quote(last), "; is its count too small?");
  }

  void read_format() {
    const double version = file_.number("the version");
    if (!(version >= 2 && version <= 2.2) && version != 4.1) {
      file_.fail("this is version ", version, " of Gmsh's format; save the mesh as 4.1 or 2.2");
    }
    version_ = int(version);
    is_binary_ = file_.integer("the file type") != 0;
    const Tag size = file_.integer("the data size");
    if (!is_binary_) return;
    if (size != 8) file_.fail("the binary data are ", size, " bytes wide, not 8; save the mesh as ASCII");
    file_.rest_of_line();
    if (int32("the byte order") != 1) file_.fail("the binary data have another byte order; save the mesh as ASCII");
  }

  void read_names() {
    for (Tag k = file_.integer("the number of physical names"); k > 0; --k) {
      const int dim = dimension(file_.integer("a physical group's dimension"));
      const Tag number = file_.integer("a physical group's number");
      const std::string_view rest = file_.rest_of_line();
      const std::size_t open = rest.find('"'), close = rest.rfind('"');
      if (open == close) file_.fail("expected a physical group's name in quotes, found ", TextFile::quote(rest));
      names_[{dim, number}] = rest.substr(open + 1, close - open - 1);
    }
  }

  void read_entities() {
    std::array<Tag, 4> counts{};
    for (Tag& entities : counts) entities = count("the number of entities");
    for (int dim = 0; dim < 4; ++dim) {
      for (Tag k = 0; k < counts[dim]; ++k) {
        std::vector<Tag>& groups = entity_groups_[{dim, int32("an entity's tag")}];
        for (int bound = 0; bound < (dim == 0 ? 3 : 6); ++bound) real("an entity's bounds");
        for (Tag g = count("the number of physical tags"); g > 0; --g) groups.push_back(int32("a physical tag"));
        for (Tag b = dim == 0 ? 0 : count("the number of bounding entities"); b > 0; --b) int32("a bounding entity");
      }
    }
  }

  void read_node_list() {
    for (Tag k = text_count("the number of nodes"); k > 0; --k) {
      name_node(int32("a node's tag"));
      read_position();
      end_line();
    }
  }

  void read_node_blocks() {
    read_blocks("nodes", [&](int dim, Tag /*entity*/, Tag is_parametric, Tag nodes) {
      for (Tag k = 0; k < nodes; ++k) name_node(int64("a node's tag"));
      for (Tag k = 0; k < nodes; ++k) {
        read_position();
        for (int extra = 0; is_parametric != 0 && extra < dim; ++extra) real("a parametric coordinate");
        end_line();
      }
    });
  }

  void read_element_list() {
    for (Tag left = text_count("the number of elements"); left > 0;) {
      // A binary file states type and number of tags once for a run of elements.
      Tag type = is_binary_ ? int32("an element type") : 0;
      const Tag run = is_binary_ ? int32("a number of elements") : 1;
      Tag tags = is_binary_ ? int32("a number of tags") : 0;
      if (run < 1 || run > left) file_.fail("a run of ", run, " elements does not fit in the ", left, " that are left");
      for (Tag k = 0; k < run; ++k, --left) {
        const Tag element = int32("an element's tag");
        if (!is_binary_) {
          type = int32("an element type");
          tags = int32("a number of tags");
        }
        const Tag group = tags > 0 ? int32("a physical tag") : 0;
        for (Tag t = 1; t < tags; ++t) int32("an element's further tags");
        read_element(element, type, std::span(&group, group != 0 ? 1 : 0));
      }
    }
  }

  void read_element_blocks() {
    read_blocks("elements", [&](int dim, Tag entity, Tag type, Tag elements) {
      const std::vector<Tag>& groups = entity_groups_[{dim, entity}];
      for (Tag k = 0; k < elements; ++k) read_element(int64("an element's tag"), type, groups);
    });
  }

  template <class ReadBlock>
  void read_blocks(const std::string& items, const ReadBlock& read_block) {
    const Tag blocks = count("the number of blocks"), promised = count("the number of " + items);
    int64("the lowest tag");
    int64("the highest tag");
    Tag found = 0;
    for (Tag block = 0; block < blocks; ++block) {
      const int dim = dimension(int32("a block's dimension"));
      const Tag entity = int32("a block's entity"), kind = int32("a block's type"), size = count("a block's size");
      read_block(dim, entity, kind, size);
      found += size;
    }
    if (found != promised) file_.fail("the section promises ", promised, ' ', items, " but holds ", found);
  }

  void read_element(Tag element, Tag type_number, std::span<const Tag> groups) {
    if (type_number < 1 || type_number > Tag(element_types.size())) {
      file_.fail("element ", element, " has type ", type_number,
                 "; Keel takes quadrilaterals and hexahedra of order 1");
    }
    const ElementType& type = element_types[type_number - 1];
    std::array<int, 27> vertices{};
    for (int k = 0; k < type.nodes; ++k) {
      const Tag node = version_ == 4 ? int64("an element's node") : int32("an element's node");
      const auto found = node_places_.find(node);
      if (found == node_places_.end()) file_.fail("element ", element, " uses node ", node, ", which $Nodes lacks");
      vertices[k] = found->second;
    }
    end_line();
    Elements& known = elements_[type.dim];
    if (type_number != usable_types[type.dim]) {
      if (!known.unusable) std::tie(known.unusable, known.unusable_line) = std::pair(type.name, file_.line());
      return;
    }
    for (int k = 0; k < type.nodes; ++k) known.vertices.push_back(vertices[gmsh_vertex[k]]);
    known.tags.push_back(element);
    for (const Tag group : groups) {
      std::vector<int>& members = known.groups[std::abs(group)];
      members.insert(members.end(), vertices.begin(), vertices.begin() + type.nodes);
    }
  }

  CoarseMesh assemble() {
    const int dim = !elements_[3].tags.empty() || elements_[3].unusable ? 3 : 2;
    const Elements& cells = elements_[dim];
    if (cells.unusable) {
      throw InputError(file_.name(), ':', cells.unusable_line, ": the mesh has ", cells.unusable,
                       ", but Keel takes only ", dim == 2 ? "quadrilaterals" : "hexahedra",
                       " of order 1; in Gmsh, set Mesh.ElementOrder = 1 and ", "Mesh.SubdivisionAlgorithm = ", dim - 1);
    }
    constexpr const char* advice = "; once a physical group exists, Gmsh saves only the elements that are in one";
    if (cells.tags.empty()) throw InputError(file_.name(), " has no volume cells, and no quadrilaterals", advice);

    CoarseMesh mesh{.dim = dim, .vertices = std::move(vertices_)};
    // Version 2.2 repeats an element for each of its physical groups.
    std::set<std::array<int, 8>> seen;
    for (std::size_t cell = 0; cell < cells.tags.size(); ++cell) {
      std::array<int, 8> corners{};
      std::copy_n(&cells.vertices[cell << dim], 1 << dim, corners.begin());
      if (cells.groups.size() > 1 && !seen.insert(corners).second) continue;
      mesh.cells.insert(mesh.cells.end(), corners.begin(), corners.begin() + (1 << dim));
      mesh.cell_names.push_back(cells.tags[cell]);
    }
    if (dim == 2 && !flatten(mesh)) {
      throw InputError(file_.name(), " has no volume cells, and its quadrilaterals are not in a plane z = constant",
                       advice);
    }
    for (auto& [number, faces] : elements_[dim - 1].groups) {
      mesh.groups.push_back({int(number), names_[{dim - 1, number}], std::move(faces)});
    }
    return mesh;
  }

  /// Moves the mesh to z = 0, and says whether it was flat.
  static bool flatten(CoarseMesh& mesh) {
    const Point first = mesh.vertices[mesh.cells.front()];
    double width = 0, depth = 0;
    for (const int vertex : mesh.cells) {
      const Point& point = mesh.vertices[vertex];
      width = std::max({width, std::abs(point[0] - first[0]), std::abs(point[1] - first[1])});
      depth = std::max(depth, std::abs(point[2] - first[2]));
    }
    for (Point& point : mesh.vertices) point[2] = 0;
    return depth <= 1e-9 * width;
  }

  void name_node(Tag tag) {
    if (node_places_.size() >= std::size_t(std::numeric_limits<int>::max())) file_.fail("the mesh has too many nodes");
    if (!node_places_.emplace(tag, int(node_places_.size())).second) file_.fail("node ", tag, " is defined twice");
  }

  void read_position() {
    for (double& coordinate : vertices_.emplace_back()) {
      coordinate = real("a coordinate");
      if (!std::isfinite(coordinate)) file_.fail("a coordinate is ", coordinate);
    }
  }

  void end_line() {
    if (is_binary_ || file_.at_line_end()) return;
    const std::string_view extra = file_.word("the line's end");
    file_.fail("expected the line to end before ", TextFile::quote(extra), "; is a number missing or left over?");
  }

  template <class T>
  T binary(std::string_view what) {
    T value;
    file_.bytes(sizeof(T), what).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  Tag int32(std::string_view what) {
    const Tag value = is_binary_ ? binary<std::int32_t>(what) : file_.integer(what);
    if (value != std::int32_t(value)) file_.fail(what, " is ", value, ", which is too large");
    return value;
  }
  Tag int64(std::string_view what) { return is_binary_ ? binary<std::int64_t>(what) : file_.integer(what); }
  double real(std::string_view what) { return is_binary_ ? binary<double>(what) : file_.number(what); }
  Tag count(std::string_view what) { return possible_count(int64(what), what); }

  /// Version 2.2 writes its counts as text, in a binary file too.
  Tag text_count(std::string_view what) {
    const Tag value = possible_count(file_.integer(what), what);
    if (is_binary_) file_.rest_of_line();
    return value;
  }

  Tag possible_count(Tag value, std::string_view what) const {
    if (std::size_t(value) > file_.bytes_left())
      file_.fail(what, " is ", value, ", which the file is too short to hold");
    return value;
  }

  int dimension(Tag value) const {
    if (value < 0 || value > 3) file_.fail("a dimension is ", value);
    return int(value);
  }

  /// The elements of one dimension.
  struct Elements {
    std::vector<int> vertices;
    std::vector<Tag> tags;
    std::map<Tag, std::vector<int>> groups;
    const char* unusable = nullptr;
    std::int64_t unusable_line = 0;
  };

  TextFile& file_;
  int version_ = 0;
  bool is_binary_ = false;
  std::map<DimAndTag, std::string> names_;
  std::map<DimAndTag, std::vector<Tag>> entity_groups_;
  std::unordered_map<Tag, int> node_places_;
  std::vector<Point> vertices_;
  std::array<Elements, 4> elements_;
};

}  // namespace

CoarseMesh read_gmsh(TextFile& file) { return GmshReader(file).read(); }

CoarseMesh read_gmsh(const std::filesystem::path& path) {
  TextFile file(path);
  return read_gmsh(file);
}

}  // namespace keel::helmholtz
