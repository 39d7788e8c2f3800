#include <bit>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <keel/io/grid_output.hpp>
#include <pugixml.hpp>

namespace keel {
namespace {

Shape along_grid(const Decomposition& grid, const Index& values, Shape leading = {}) {
  leading.insert(leading.end(), values.begin(), values.begin() + grid.dimensions());
  return leading;
}

Index tile_extents(const Decomposition& grid) { return grid.to_local(grid.tile().end); }

Hdf5File create_with_xdmf(const Decomposition& grid, const std::filesystem::path& path, const Provenance& provenance,
                          const std::vector<std::string>& names, IfExists if_exists) {
  grid.comm().on_root([&] {
    if (xdmf_path_for(path) == path) throw InputError(path.string(), " is the name that its XDMF file needs");
    check_output_path(path, if_exists);
    check_output_path(xdmf_path_for(path), if_exists);
    for (const std::string& name : names) {
      if (name.empty() || name.find_first_of("/:") != std::string::npos) {
        throw InputError("keel::GridOutput: the field name \"", name, "\" is empty or has a slash or a colon");
      }
    }
  });
  return Hdf5File::create(grid.comm(), path, provenance, if_exists);
}

/// The cell centres as the points of a 3D mesh, so that ParaView can warp and contour them.
class XdmfMesh {
 public:
  XdmfMesh(const Decomposition& grid, const GridGeometry& geometry, const std::filesystem::path& path)
      : file_name_(path.filename().string()), cells_(along_grid(grid, grid.global_extents())) {
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      const int place = max_dimensions - grid.dimensions() + axis;
      points_[place] = cells_[axis];
      first_[place] = geometry.centre(axis, 0);
      spacing_[place] = geometry.cell_size[axis];
    }
  }

  pugi::xml_node add_frame(pugi::xml_node collection, double time) const {
    pugi::xml_node frame = add_element(collection, "Grid", {{"Name", "grid"}, {"GridType", "Uniform"}});
    frame.append_child("Time").append_attribute("Value") = time;
    add_element(frame, "Topology", {{"TopologyType", "3DCoRectMesh"}, {"Dimensions", join(points_, " ")}});
    const pugi::xml_node geometry = add_element(frame, "Geometry", {{"GeometryType", "ORIGIN_DXDYDZ"}});
    for (const auto& values : {first_, spacing_}) {
      add_data(geometry, "XML", "3", 8, concat(std::setprecision(17), values[0], ' ', values[1], ' ', values[2]));
    }
    return frame;
  }

  void add_constant(pugi::xml_node frame, const std::string& name) const {
    add_data(add_attribute(frame, name), "HDF", join(points_, " "), 8, file_name_ + ":/" + name);
  }

  void add_field(pugi::xml_node frame, const std::string& name, int bytes, std::int64_t index,
                 std::int64_t frames) const {
    const pugi::xml_node slab = add_element(add_attribute(frame, name), "DataItem",
                                            {{"ItemType", "HyperSlab"},
                                             {"Dimensions", join(points_, " ")},
                                             {"NumberType", "Float"},
                                             {"Precision", std::to_string(bytes)}});
    const std::string zeros = join(Shape(cells_.size(), 0), " "), ones = join(Shape(cells_.size(), 1), " ");
    add_element(slab, "DataItem",
                {{"Format", "XML"}, {"Dimensions", concat("3 ", cells_.size() + 1)}, {"NumberType", "Int"}})
        .text() = concat(index, ' ', zeros, " 1 ", ones, " 1 ", join(cells_, " ")).c_str();
    add_data(slab, "HDF", concat(frames, ' ', join(cells_, " ")), bytes, file_name_ + ":/" + name);
  }

  static pugi::xml_node add_element(pugi::xml_node parent, const char* name,
                                    std::initializer_list<std::pair<const char*, std::string>> attributes) {
    pugi::xml_node element = parent.append_child(name);
    for (const auto& [key, value] : attributes) element.append_attribute(key) = value.c_str();
    return element;
  }

 private:
  static pugi::xml_node add_attribute(pugi::xml_node frame, const std::string& name) {
    return add_element(frame, "Attribute", {{"Name", name}, {"AttributeType", "Scalar"}, {"Center", "Node"}});
  }

  static void add_data(pugi::xml_node parent, const char* format, const std::string& shape, int bytes,
                       const std::string& text) {
    add_element(
        parent, "DataItem",
        {{"Format", format}, {"Dimensions", shape}, {"NumberType", "Float"}, {"Precision", std::to_string(bytes)}})
        .text() = text.c_str();
  }

  std::string file_name_;
  Shape cells_;
  Index points_{1, 1, 1};
  std::array<double, max_dimensions> first_{0, 0, 0}, spacing_{1, 1, 1};
};

}  // namespace

std::vector<double> read_tile(const Hdf5Dataset& dataset, const Decomposition& grid, const Shape& leading) {
  std::vector<double> values(grid.tile().size());
  dataset.read(values.data(), along_grid(grid, grid.tile().begin, leading),
               along_grid(grid, tile_extents(grid), Shape(leading.size(), 1)));
  return values;
}

std::filesystem::path xdmf_path_for(const std::filesystem::path& hdf5_file) {
  return std::filesystem::path(hdf5_file).replace_extension(".xmf");
}

template <class T>
GridOutput<T>::GridOutput(const Decomposition& grid, const GridGeometry& geometry, const std::filesystem::path& path,
                          const std::vector<std::string>& field_names, IfExists if_exists, const Provenance& provenance)
    : grid_(grid),
      geometry_(geometry),
      path_(std::filesystem::absolute(path)),
      file_(create_with_xdmf(grid, path, provenance, field_names, if_exists)),
      time_(file_.create_series<double>("time", {})),
      step_(file_.create_series<std::int64_t>("step", {})),
      field_names_(field_names) {
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    std::vector<double> centres(grid.global_extents()[axis]);
    for (std::int64_t k = 0; k < std::ssize(centres); ++k) centres[k] = geometry.centre(axis, k);
    file_.write_vector(std::string(1, char('x' + grid.dimensions() - 1 - axis)), centres);
  }
  for (const std::string& name : field_names) {
    fields_.push_back(file_.create_series<T>(name, along_grid(grid, grid.global_extents())));
  }
}

template <class T>
GridOutput<T>::~GridOutput() {
  try {
    if (grid_.comm().is_root()) write_xdmf();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "keel: %s\n", error.what());
  }
}

template <class T>
void GridOutput<T>::write_constant(const std::string& name, std::span<const double> tile) {
  grid_.comm().collectively([&] {
    if (std::ssize(tile) != grid_.tile().size()) {
      throw InputError("keel::GridOutput: ", name, " has ", tile.size(), " values for ", grid_.tile().size(), " cells");
    }
  });
  file_.reserve(double(grid_.global_size()) * sizeof(double));
  file_.create_dataset<double>(name, along_grid(grid_, grid_.global_extents()))
      .write(tile.data(), along_grid(grid_, grid_.tile().begin), along_grid(grid_, tile_extents(grid_)));
  constant_names_.push_back(name);
}

template <class T>
void GridOutput<T>::begin_frame(double time) {
  if (!std::isfinite(time) || (!times_.empty() && time <= times_.back())) {
    throw InputError("keel::GridOutput: the time ", time, " is not after that of the last frame");
  }
  file_.reserve(double(grid_.global_size()) * double(fields_.size() * sizeof(T)));
}

template <class T>
void GridOutput<T>::write_field(std::size_t field) {
  fields_[field].resize(frames() + 1);
  fields_[field].write(on_host_.data(), along_grid(grid_, grid_.tile().begin, {frames()}),
                       along_grid(grid_, tile_extents(grid_), {1}));
}

template <class T>
void GridOutput<T>::end_frame(double time, std::int64_t step) {
  step_.resize(frames() + 1);
  step_.write_from_root(&step, {frames()}, {1});
  file_.flush();
  time_.resize(frames() + 1);
  time_.write_from_root(&time, {frames()}, {1});
  file_.flush();
  times_.push_back(time);
  // The XDMF file is written whole, so a long series renews it only now and then, and at the end.
  if (times_.size() % std::max<std::size_t>(std::bit_floor(times_.size()) / 16, 1) == 0) {
    grid_.comm().on_root([&] { write_xdmf(); });
  }
}

template <class T>
void GridOutput<T>::write_xdmf() const {
  pugi::xml_document document;
  pugi::xml_node root = XdmfMesh::add_element(document, "Xdmf", {{"Version", "2.0"}});
  const pugi::xml_node collection =
      XdmfMesh::add_element(root.append_child("Domain"), "Grid",
                            {{"Name", "frames"}, {"GridType", "Collection"}, {"CollectionType", "Temporal"}});
  const XdmfMesh mesh(grid_, geometry_, path_);
  for (std::int64_t index = 0; index < frames(); ++index) {
    const pugi::xml_node frame = mesh.add_frame(collection, times_[index]);
    for (const std::string& name : field_names_) mesh.add_field(frame, name, sizeof(T), index, frames());
    for (const std::string& name : constant_names_) mesh.add_constant(frame, name);
  }
  // A reader never sees half a file.
  const std::filesystem::path target = xdmf_path_for(path_), draft = target.string() + ".keel-part";
  std::error_code error;
  const bool is_saved = document.save_file(draft.c_str(), " ");
  if (is_saved) std::filesystem::rename(draft, target, error);
  if (is_saved && !error) return;
  std::filesystem::remove(draft, error);
  throw Error("cannot write ", target.string());
}

template class GridOutput<float>;
template class GridOutput<double>;

}  // namespace keel
