#include <keel/physics/helmholtz/fields.hpp>
#include <keel/physics/helmholtz/mesh_level.hpp>
#include <keel/physics/helmholtz/numbering.hpp>

namespace keel::helmholtz {
namespace {

/// A coarse node stands for one fine node along each axis or, from an odd degree, for a pair. That choice is the same
/// from whichever side a cell sees a face or an edge.
struct NodeGroups {
  int degree;

  /// Calls `work(fine node)` for those of a coarse node.
  template <class Work>
  KOKKOS_FUNCTION void for_members(int coarse_node, const Work& work) const {
    const auto node = detail::NodeIndex::of(coarse_node, (degree + 1) / 2 + 1);
    const auto low = [&](int a) { return max(2 * node.along[a] - degree % 2, 0); };
    const auto high = [&](int a) { return min(2 * node.along[a], degree); };
    for (int z = low(2); z <= high(2); ++z) {
      for (int y = low(1); y <= high(1); ++y) {
        for (int x = low(0); x <= high(0); ++x) work(x + (degree + 1) * (y + (degree + 1) * z));
      }
    }
  }
};

/// Lists the lowest unknown of each coarse node's group in `coarse_dofs`. Returns it for each member, and -1 for
/// others.
Vector<const int> find_leaders(const Exec& exec, const CellMesh& fine, const CellTable<int>& coarse_dofs) {
  const NodeGroups groups{fine.degree};
  const auto dofs = fine.cell_dofs;
  const auto leaders = allocate<Vector<int>>(exec, "keel::degree_levels::leaders", fine.local_dofs());
  Kokkos::deep_copy(exec, leaders, -1);
  Kokkos::parallel_for(
      "keel::degree_levels::leaders", index_range(exec, fine.cells()), KOKKOS_LAMBDA(std::int64_t cell) {
        for (int node = 0; node < coarse_dofs.extent_int(1); ++node) {
          int lowest = leaders.extent_int(0);
          groups.for_members(node, [&](int k) { lowest = min(lowest, dofs(cell, k)); });
          // Cells that share an unknown all store the same number.
          groups.for_members(node, [&](int k) { leaders(dofs(cell, k)) = lowest; });
          coarse_dofs(cell, node) = lowest;
        }
      });
  return leaders;
}

/// For each fine unknown and one more, how many leaders come before it.
Vector<const int> count_leaders(const Exec& exec, const Vector<const int>& leaders) {
  const int count = leaders.extent_int(0);
  const auto before = allocate<Vector<int>>(exec, "keel::degree_levels::numbers", count + 1);
  Kokkos::parallel_scan(
      "keel::degree_levels::count_off", Kokkos::RangePolicy<Exec>(exec, 0, count + 1),
      KOKKOS_LAMBDA(int dof, int& next, bool is_final) {
        if (is_final) before(dof) = next;
        next += int(dof < count && leaders(dof) == dof);
      });
  return before;
}

/// The coarse unknowns of a list of fine ones, each once, in the order in which they first occur.
std::vector<int> coarse_list(const Exec& exec, const Vector<const int>& list, const Vector<const int>& leaders,
                             const Vector<const int>& numbers, int coarse_count) {
  const auto mapped = allocate<Vector<int>>(exec, "keel::degree_levels::list", list.size());
  Kokkos::parallel_for(
      "keel::degree_levels::list", index_range(exec, list.size()),
      KOKKOS_LAMBDA(std::int64_t k) { mapped(k) = leaders(list(k)) < 0 ? -1 : numbers(leaders(list(k))); });
  std::vector<int> coarse;
  std::vector<bool> is_listed(coarse_count);
  for (const int dof : copy_to_host(exec, mapped)) {
    if (dof < 0 || is_listed[dof]) continue;
    is_listed[dof] = true;
    coarse.push_back(dof);
  }
  return coarse;
}

AnyView<const double***> points_of_degree(const Exec& exec, const CellMesh& mesh, int degree) {
  const int dim = mesh.dim, nodes = tensor_size(degree + 1, dim);
  if (mesh.points.extent_int(1) == 1 << dim) return mesh.points;
  const auto points =
      allocate<Kokkos::View<double***, MemorySpace>>(exec, "keel::CellMesh::points", mesh.cells(), nodes, dim);
  detail::for_each_sample(
      "keel::degree_levels::points", exec, mesh, lobatto_points(degree + 1),
      KOKKOS_LAMBDA(std::int64_t k, const detail::MappedPoint& point) {
        for (int c = 0; c < dim; ++c) points(k / nodes, k % nodes, c) = point.position[c];
      });
  return points;
}

CellMesh lower_degree(const Exec& exec, const CellMesh& fine) {
  CellMesh coarse = fine;
  coarse.degree = coarser_degree(fine.degree);
  const auto dofs = allocate<CellTable<int>>(exec, "keel::CellMesh::cell_dofs", fine.cells(), coarse.nodes_per_cell());
  const Vector<const int> leaders = find_leaders(exec, fine, dofs), numbers = count_leaders(exec, leaders);
  Kokkos::parallel_for(
      "keel::degree_levels::cell_dofs", index_range(exec, dofs.size()),
      KOKKOS_LAMBDA(std::int64_t k) { dofs.data()[k] = numbers(dofs.data()[k]); });
  const auto leaders_below = [&](int dof) { return copy_to_host(exec, Vector<const int>(numbers.data() + dof, 1))[0]; };
  coarse.owned_dofs = leaders_below(fine.owned_dofs);
  coarse.ghost_dofs = leaders_below(fine.local_dofs()) - coarse.owned_dofs;
  coarse.cell_dofs = dofs;
  coarse.points = points_of_degree(exec, fine, coarse.degree);

  const auto lowered = [&](const Vector<const int>& list) {
    return coarse_list(exec, list, leaders, numbers, coarse.local_dofs());
  };
  coarse.fixed_dofs = copy_to_device(exec, "keel::CellMesh::fixed_dofs", lowered(fine.fixed_dofs));
  for (SharedEntries& shared : coarse.neighbours) {
    for (std::vector<int>* list : {&shared.owned, &shared.ghosts})
      *list = lowered(copy_to_device(exec, "keel::degree_levels::shared", *list));
  }
  renumber(exec, coarse);
  return coarse;
}

}  // namespace

std::vector<MeshLevel> degree_levels(const Exec& exec, const CellMesh& mesh) {
  validate(exec, mesh);
  std::vector<MeshLevel> levels{{mesh}};
  while (levels.back().mesh.degree > 1) levels.push_back({lower_degree(exec, levels.back().mesh)});
  return levels;
}

}  // namespace keel::helmholtz
