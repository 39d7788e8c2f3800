#include <keel/core/device.hpp>
#include <keel/core/math.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/basis.hpp>
#include <keel/physics/helmholtz/detail/hanging.hpp>
#include <keel/physics/helmholtz/detail/multilinear.hpp>
#include <keel/physics/helmholtz/detail/trees.hpp>
#include <keel/physics/helmholtz/numbering.hpp>
#include <set>

namespace keel::helmholtz {
namespace {

using detail::NodeIndex;

/// Coarsening stops at this many cells, where a level costs little more than its launches.
constexpr int coarsest_cells = 64;

/// Refuses `cells` cells on this rank, of `bytes` each, unless p4est can count and the host can hold them.
void require_room(double cells, double bytes, const Communicator& comm) {
  const int sharers = comm.node().size();
  comm.collectively([&] {
    if (cells > 1e9) throw InputError("a mesh of ", cells, " cells for each rank is too large: the limit is 1e9");
    require_memory<Kokkos::HostSpace>(cells * bytes * sharers, concat("a mesh of ", cells * comm.size(), " cells"));
  });
}

Vector<const int> fixed_nodes(const Exec& exec, const std::vector<Leaf>& leaves, const std::vector<int>& fixed_faces,
                              const CellMesh& mesh) {
  std::vector<std::int64_t> on_host;
  for (std::size_t cell = 0; cell < leaves.size(); ++cell) {
    const Leaf& leaf = leaves[cell];
    for (int face = 0; face < 2 * mesh.dim; ++face) {
      const bool is_at_side = leaf.at[face / 2] == face % 2 * ((1 << leaf.level) - 1);
      if (is_at_side && (fixed_faces[leaf.tree] >> face & 1) != 0) on_host.push_back(std::int64_t(6 * cell + face));
    }
  }
  const auto faces = copy_to_device(exec, "keel::Forest::fixed_faces", on_host);
  const int n = mesh.degree + 1, lines = tensor_size(n, mesh.dim - 1);
  const auto fixed = allocate<Vector<int>>(exec, "keel::Forest::fixed_dofs", faces.size() * lines);
  const auto dofs = mesh.cell_dofs;
  Kokkos::parallel_for(
      "keel::Forest::fixed_dofs", index_range(exec, fixed.size()), KOKKOS_LAMBDA(std::int64_t k) {
        const int face = int(faces(k / lines) % 6), line = int(k % lines);
        NodeIndex node = NodeIndex::of_line(face / 2, line % n, line / n);
        node.along[face / 2] = face % 2 * (n - 1);
        fixed(k) = dofs(faces(k / lines) / 6, node.along[0] + n * (node.along[1] + n * node.along[2]));
      });
  fence(exec, "keel::Forest::fixed_dofs");
  return fixed;
}

void place_vertices(const Exec& exec, const CoarseMesh& coarse, const std::vector<Leaf>& on_host,
                    const AnyView<double***>& points) {
  struct PlainLeaf {
    int tree, level, at[3];
  };
  const int dim = coarse.dim;
  const auto leaves = copy_to_device(exec, "keel::Forest::leaves", on_host);
  const auto corners = copy_to_device(exec, "keel::Forest::corners", coarse.cells);
  const auto vertices = copy_to_device(exec, "keel::Forest::vertices", coarse.vertices);
  const auto* coordinates = reinterpret_cast<const double*>(vertices.data());
  Kokkos::parallel_for(
      "keel::Forest::points", index_range(exec, leaves.size()), KOKKOS_LAMBDA(std::int64_t cell) {
        const auto leaf = bit_cast<PlainLeaf>(leaves(cell));
        const int* tree = &corners(std::int64_t(leaf.tree) << dim);
        const double side = 1.0 / (1 << leaf.level);
        for (int c = 0; c < dim; ++c) {
          double at_corners[8] = {};
          for (int v = 0; v < 1 << dim; ++v) at_corners[v] = coordinates[3 * std::int64_t(tree[v]) + c];
          for (int v = 0; v < 1 << dim; ++v) {
            const double reference[3] = {(leaf.at[0] + (v & 1)) * side, (leaf.at[1] + (v >> 1 & 1)) * side,
                                         (leaf.at[2] + (v >> 2)) * side};
            points(cell, v, c) = detail::multilinear(dim, reference, at_corners);
          }
        }
      });
  fence(exec, "keel::Forest::points");
}

const BoundaryGroup& find_group(const CoarseMesh& mesh, const std::string& name) {
  std::vector<std::string> known;
  for (const bool by_name : {true, false}) {
    for (const BoundaryGroup& group : mesh.groups) {
      if (name == (by_name ? group.name : std::to_string(group.number))) return group;
      if (by_name) known.push_back(concat(group.number, group.name.empty() ? "" : " \"" + group.name + '"'));
    }
  }
  throw InputError("the mesh has no boundary group \"", name, "\"; it has ",
                   known.empty() ? "none" : join(known, ", "));
}

/// Both lists follow the same curve, so each coarse leaf holds the next one or 2^dim fine ones.
void link_to_parents(const Exec& exec, const std::vector<Leaf>& fine, const std::vector<Leaf>& coarse, int dim,
                     MeshLevel& level) {
  std::vector<int> parents, corners;
  for (int parent = 0; parent < int(coarse.size()); ++parent) {
    const bool is_split = fine[parents.size()].level > coarse[parent].level;
    for (int corner = 0; corner < (is_split ? 1 << dim : 1); ++corner) {
      parents.push_back(parent);
      corners.push_back(is_split ? corner : -1);
    }
  }
  level.parents = copy_to_device(exec, "keel::MeshLevel::parents", parents);
  level.corners = copy_to_device(exec, "keel::MeshLevel::corners", corners);
}

}  // namespace

Forest::Forest(const Communicator& comm, CoarseMesh coarse) : comm_(comm) {
  comm.collectively([&] {
    normalise(coarse);
    coarse_ = std::make_shared<CoarseMesh>(std::move(coarse));
    std::tie(trees_, fixed_faces_) = detail::plant_uniform_trees(comm, coarse_);
  });
}

Forest::Forest(Forest&&) noexcept = default;
Forest& Forest::operator=(Forest&&) noexcept = default;
Forest::~Forest() = default;

std::int64_t Forest::cells() const { return trees_->cells(); }
std::vector<Leaf> Forest::leaves() const { return trees_->leaves(); }

Point Forest::position(const Leaf& leaf, const Point& reference) const {
  const double side = 1.0 / (1 << leaf.level);
  return coarse_->position(leaf.tree, {(leaf.at[0] + reference[0]) * side, (leaf.at[1] + reference[1]) * side,
                                       (leaf.at[2] + reference[2]) * side});
}

void Forest::refine(int times) {
  if (times < 0) throw InputError("a mesh cannot be refined ", times, " times");
  require_room(double(cells()) / comm_.size() * std::pow(1 << dim(), times), 100, comm_);
  for (int pass = 0; pass < times; ++pass) refine_leaves([](const Leaf&) { return true; });
}

void Forest::refine_leaves(const std::function<bool(const Leaf&)>& selects) {
  std::vector<char> marks;
  comm_.collectively([&] {
    for (const Leaf& leaf : leaves()) {
      marks.push_back(char(selects(leaf)));
      if (marks.back() == 0 || leaf.level < trees_->deepest_level()) continue;
      throw InputError("a cell cannot be split more than ", leaf.level, " times in ", dim(), 'D');
    }
  });
  const std::int64_t split = std::count(marks.begin(), marks.end(), 1);
  require_room(double(marks.size()) + double(split << dim()), 100, comm_);
  if (const std::int64_t all = global_sum(comm_, split); all > 0) trees_ = trees_->refined(marks, all == cells());
}

void Forest::refine_where(const std::function<bool(const Point&)>& selects) {
  refine_leaves([&](const Leaf& leaf) { return selects(position(leaf, {0.5, 0.5, 0.5})); });
}

void Forest::fix_only(const std::vector<std::string>& groups) {
  std::vector<int> fixed_faces(coarse_->cell_count());
  for (const std::string& name : groups) {
    const BoundaryGroup& group = find_group(*coarse_, name);
    std::set<std::array<int, 4>> keys;
    for (std::size_t k = 0; k < group.faces.size() >> (dim() - 1); ++k) keys.insert(face_key(group, dim(), k));
    bool is_found = false;
    for (int tree = 0; tree < coarse_->cell_count(); ++tree) {
      for (int face = 0; face < 2 * dim(); ++face) {
        if (!keys.contains(coarse_->face_key(tree, face))) continue;
        fixed_faces[tree] |= 1 << face;
        is_found = true;
      }
    }
    if (!is_found) throw InputError("the group \"", name, "\" holds no face of any cell");
  }
  fixed_faces_ = std::move(fixed_faces);
}

/// As (cell, axis, point), with n points along each axis.
std::vector<double> Forest::mapped_points(const std::vector<Leaf>& leaves, const std::vector<HangingCode>& hanging,
                                          int n) const {
  const int count = tensor_size(n, dim());
  const std::vector<double> nodes = lobatto_points(n), half_interval = half_interval_values(n);
  std::vector<double> points(leaves.size() * count * dim());
  for (std::size_t cell = 0; cell < leaves.size(); ++cell) {
    // A hanging face follows the coarse side's polynomial, or the mesh would have gaps.
    const HangingCode code = hanging.empty() ? 0 : hanging[cell];
    double* own = &points[cell * count * dim()];
    for (int k = 0; k < count; ++k) {
      const NodeIndex node = NodeIndex::of(k, n);
      Point reference{};
      for (int a = 0; a < dim(); ++a) {
        reference[a] = nodes[node.along[a]];
        if (code == 0 || !detail::line_hangs(code, dim(), n - 1, a, node)) continue;
        reference[a] = 2 * reference[a] - int(detail::is_upper_half(code, a));
      }
      const Point point = map_(position(leaves[cell], reference));
      for (int c = 0; c < dim(); ++c) own[c * count + k] = point[c];
    }
    for (int c = 0; c < dim(); ++c) detail::resolve_cell(own + c * count, code, dim(), n, false, half_interval.data());
  }
  return points;
}

CellMesh Forest::make_mesh(const Exec& exec, const detail::Trees& trees, int degree) const {
  validate_element(dim(), degree);
  const int n = map_ ? degree + 1 : 2, nodes = tensor_size(degree + 1, dim()), points = tensor_size(n, dim());
  const std::vector<Leaf> leaves = trees.leaves();
  const std::size_t cells = leaves.size();
  comm_.collectively([&] {
    if (cells * nodes < std::size_t(std::numeric_limits<int>::max())) return;
    throw InputError("one rank cannot number ", cells, " cells of degree ", degree, "; use more ranks");
  });
  require_room(double(cells), 20.0 * nodes + 16.0 * points * dim(), comm_);
  comm_.collectively([&] {
    require_memory<MemorySpace>(double(cells) * (16.0 * nodes + 8.0 * points * dim()), concat(cells, " cells"));
  });

  return comm_.collectively([&] {
    detail::NodeNumbers numbers = trees.number_nodes(exec, degree);
    CellMesh mesh{dim(), degree, numbers.owned_dofs, numbers.ghost_dofs, numbers.cell_dofs};

    const Kokkos::LayoutStride layout(cells, points * dim(), points, 1, dim(), points);
    const auto coordinates = allocate<AnyView<double***>>(exec, "keel::Forest::points", layout);
    if (map_) {
      const std::vector<double> on_host = mapped_points(leaves, numbers.hanging, n);
      Kokkos::deep_copy(exec, Vector<double>(coordinates.data(), on_host.size()),
                        Kokkos::View<const double*, Kokkos::HostSpace>(on_host.data(), on_host.size()));
      fence(exec, "keel::Forest::points");
    } else {
      place_vertices(exec, *coarse_, leaves, coordinates);
    }
    mesh.points = coordinates;

    mesh.hanging = copy_to_device(exec, "keel::Forest::hanging", numbers.hanging);
    mesh.fixed_dofs = fixed_nodes(exec, leaves, fixed_faces_, mesh);
    mesh.neighbours = std::move(numbers.neighbours);
    renumber(exec, mesh);
    return mesh;
  });
}

CellMesh Forest::cell_mesh(const Exec& exec, int degree) const { return make_mesh(exec, *trees_, degree); }

std::vector<MeshLevel> Forest::levels(const Exec& exec, int degree) const {
  const CellMesh finest = cell_mesh(exec, degree);
  std::vector<MeshLevel> levels = comm_.collectively([&] { return degree_levels(exec, finest); });
  std::unique_ptr<detail::Trees> coarsest;
  const int fewest = std::max(coarsest_cells, coarse_->cell_count());
  for (const detail::Trees* fine = trees_.get(); fine->cells() > fewest; fine = coarsest.get()) {
    std::unique_ptr<detail::Trees> coarse = fine->coarsened();
    if (coarse->cells() == fine->cells()) break;
    link_to_parents(exec, fine->leaves(), coarse->leaves(), dim(), levels.back());
    levels.push_back({make_mesh(exec, *coarse, 1)});
    coarsest = std::move(coarse);
  }
  return levels;
}

}  // namespace keel::helmholtz
