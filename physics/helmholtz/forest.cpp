#include <keel/core/device.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/basis.hpp>
#include <keel/physics/helmholtz/detail/hanging.hpp>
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

std::vector<int> fixed_nodes(const std::vector<Leaf>& leaves, const std::vector<int>& fixed_faces, const int* cell_dofs,
                             int dim, int n) {
  const int nodes = tensor_size(n, dim);
  std::vector<int> fixed;
  for (const Leaf& leaf : leaves) {
    for (int face = 0; face < 2 * dim; ++face) {
      const int axis = face / 2, side = face % 2;
      if ((fixed_faces[leaf.tree] >> face & 1) == 0 || leaf.at[axis] != side * ((1 << leaf.level) - 1)) continue;
      for (int line = 0; line < nodes / n; ++line) {
        NodeIndex node = NodeIndex::of_line(axis, line % n, line / n);
        node.along[axis] = side * (n - 1);
        fixed.push_back(cell_dofs[node.along[0] + n * (node.along[1] + n * node.along[2])]);
      }
    }
    cell_dofs += nodes;
  }
  return fixed;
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

Forest::Forest(const Communicator& comm, CoarseMesh coarse) : comm_(comm), coarse_(std::move(coarse)) {
  comm.collectively([&] { normalise(coarse_); });
  trees_ = detail::Trees::plant(comm, coarse_);
  fixed_faces_.resize(coarse_.cell_count());
  for (int tree = 0; tree < coarse_.cell_count(); ++tree) {
    for (int face = 0; face < 2 * dim(); ++face) fixed_faces_[tree] |= int(trees_->is_boundary(tree, face)) << face;
  }
}

Forest::Forest(Forest&&) noexcept = default;
Forest& Forest::operator=(Forest&&) noexcept = default;
Forest::~Forest() = default;

std::int64_t Forest::cells() const { return trees_->cells(); }
std::vector<Leaf> Forest::leaves() const { return trees_->leaves(); }

Point Forest::position(const Leaf& leaf, const Point& reference) const {
  const double side = 1.0 / (1 << leaf.level);
  return coarse_.position(leaf.tree, {(leaf.at[0] + reference[0]) * side, (leaf.at[1] + reference[1]) * side,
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
  trees_->refine(marks, global_sum(comm_, split) < cells());
}

void Forest::refine_where(const std::function<bool(const Point&)>& selects) {
  refine_leaves([&](const Leaf& leaf) { return selects(position(leaf, {0.5, 0.5, 0.5})); });
}

void Forest::fix_only(const std::vector<std::string>& groups) {
  std::vector<int> fixed_faces(coarse_.cell_count());
  for (const std::string& name : groups) {
    const BoundaryGroup& group = find_group(coarse_, name);
    std::set<std::array<int, 4>> keys;
    for (std::size_t k = 0; k < group.faces.size() >> (dim() - 1); ++k) keys.insert(face_key(group, dim(), k));
    bool is_found = false;
    for (int tree = 0; tree < coarse_.cell_count(); ++tree) {
      for (int face = 0; face < 2 * dim(); ++face) {
        if (!keys.contains(coarse_.face_key(tree, face))) continue;
        fixed_faces[tree] |= 1 << face;
        is_found = true;
      }
    }
    if (!is_found) throw InputError("the group \"", name, "\" holds no face of any cell");
  }
  fixed_faces_ = std::move(fixed_faces);
}

/// As (cell, axis, point), with n points along each axis.
std::vector<double> Forest::cell_points(const std::vector<Leaf>& leaves, const std::vector<HangingCode>& hanging,
                                        int n) const {
  const int count = tensor_size(n, dim());
  const std::vector<double> nodes = lobatto_points(n), half_interval = half_interval_values(n);
  std::vector<double> points(leaves.size() * count * dim());
  for (std::size_t cell = 0; cell < leaves.size(); ++cell) {
    // Under a map, a hanging face follows the coarse side's polynomial, or the mesh would have gaps.
    const HangingCode code = map_ ? hanging[cell] : 0;
    double* own = &points[cell * count * dim()];
    for (int k = 0; k < count; ++k) {
      const NodeIndex node = NodeIndex::of(k, n);
      Point reference{};
      for (int a = 0; a < dim(); ++a) {
        reference[a] = nodes[node.along[a]];
        if (code == 0 || !detail::line_hangs(code, dim(), n - 1, a, node)) continue;
        reference[a] = 2 * reference[a] - int(detail::is_upper_half(code, a));
      }
      const Point point = map_ ? map_(position(leaves[cell], reference)) : position(leaves[cell], reference);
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
    throw InputError("p4est cannot number ", cells, " cells of degree ", degree, " on one rank; use more ranks");
  });
  require_room(double(cells), 20.0 * nodes + 16.0 * points * dim(), comm_);
  detail::NodeNumbers numbers = trees.number_nodes(degree);

  return comm_.collectively([&] {
    require_memory<MemorySpace>(double(cells) * (16.0 * nodes + 8.0 * points * dim()), concat(cells, " cells"));
    CellMesh mesh{.dim = dim(), .degree = degree, .owned_dofs = numbers.owned_dofs, .ghost_dofs = numbers.ghost_dofs};
    const auto dofs =
        copy_to_device(exec, "keel::Forest::cell_dofs", std::span(numbers.cell_dofs.get(), cells * nodes));
    mesh.cell_dofs = CellTable<const int>(dofs.data(), cells, nodes);

    const Kokkos::LayoutStride layout(cells, points * dim(), points, 1, dim(), points);
    const auto coordinates = allocate<AnyView<double***>>(exec, "keel::Forest::points", layout);
    const std::vector<double> on_host = cell_points(leaves, numbers.hanging, n);
    Kokkos::deep_copy(exec, Vector<double>(coordinates.data(), on_host.size()),
                      Kokkos::View<const double*, Kokkos::HostSpace>(on_host.data(), on_host.size()));
    fence(exec, "keel::Forest::points");
    mesh.points = coordinates;

    mesh.hanging = copy_to_device(exec, "keel::Forest::hanging", numbers.hanging);
    mesh.fixed_dofs = copy_to_device(exec, "keel::Forest::fixed_dofs",
                                     fixed_nodes(leaves, fixed_faces_, numbers.cell_dofs.get(), dim(), degree + 1));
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
  const int fewest = std::max(coarsest_cells, coarse_.cell_count());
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
