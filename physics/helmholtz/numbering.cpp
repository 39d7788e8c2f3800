#include <keel/physics/helmholtz/detail/batch.hpp>
#include <keel/physics/helmholtz/detail/hanging.hpp>
#include <keel/physics/helmholtz/numbering.hpp>

namespace keel::helmholtz {
namespace {

/// A cell's nodes, those inside it first.
std::vector<int> nodes_in_order(int dim, int degree) {
  const auto is_inside = [&](int k) {
    const auto node = detail::NodeIndex::of(k, degree + 1);
    return std::all_of(node.along, node.along + dim, [&](int i) { return i > 0 && i < degree; });
  };
  std::vector<int> nodes(tensor_size(degree + 1, dim));
  std::iota(nodes.begin(), nodes.end(), 0);
  std::stable_partition(nodes.begin(), nodes.end(), is_inside);
  return nodes;
}

constexpr int no_cell = std::numeric_limits<int>::max();

/// The first cell that holds each local unknown.
Vector<const int> first_cells(const Exec& exec, const CellMesh& mesh) {
  const auto first = allocate<Vector<int>>(exec, "keel::renumber::first_cells", mesh.local_dofs());
  const auto dofs = mesh.cell_dofs;
  const int nodes = mesh.nodes_per_cell();
  Kokkos::deep_copy(exec, first, no_cell);
  Kokkos::parallel_for(
      "keel::renumber::first_cells", index_range(exec, mesh.cells()), KOKKOS_LAMBDA(std::int64_t cell) {
        for (int k = 0; k < nodes; ++k) {
          if (cell < first(dofs(cell, k))) Kokkos::atomic_fetch_min(&first(dofs(cell, k)), int(cell));
        }
      });
  return first;
}

}  // namespace

Vector<const int> renumber(const Exec& exec, CellMesh& mesh) {
  validate(exec, mesh);
  const int nodes = mesh.nodes_per_cell(), inner = tensor_size(mesh.degree - 1, mesh.dim), owned = mesh.owned_dofs;
  const std::int64_t cells = mesh.cells();
  // Where neighbouring threads have neighbouring cells, those count off each node together.
  const int group = is_gpu<Exec> && !detail::threads_share_cells(mesh.dim, mesh.degree) ? 32 : 1;
  const std::int64_t groups = ceil_div(cells, std::int64_t(group));
  const auto order = copy_to_device(exec, "keel::renumber::order", nodes_in_order(mesh.dim, mesh.degree));
  const auto first = first_cells(exec, mesh);
  const auto dofs = mesh.cell_dofs;
  const auto number = allocate<Vector<int>>(exec, "keel::renumber::numbers", mesh.local_dofs());

  // One scan counts off the cells' insides, their other nodes, and the unknowns that no cell numbers.
  Kokkos::parallel_scan(
      "keel::renumber::count_off",
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(exec, 0, 2 * groups + number.size()),
      KOKKOS_LAMBDA(std::int64_t step, int& next, bool is_final) {
        const auto take = [&](int dof) {
          if (is_final) number(dof) = next;
          ++next;
        };
        if (step >= 2 * groups) {
          const int dof = int(step - 2 * groups);
          if (dof >= owned || first(dof) == no_cell) take(dof);
          return;
        }
        const bool is_inside = step < groups;
        const std::int64_t begin = (is_inside ? step : step - groups) * group, end = min(begin + group, cells);
        for (int k = is_inside ? 0 : inner; k < (is_inside ? inner : nodes); ++k) {
          for (std::int64_t cell = begin; cell < end; ++cell) {
            const int dof = dofs(cell, order(k));
            if (dof < owned && first(dof) == cell) take(dof);
          }
        }
      });

  const auto new_dofs = allocate<CellTable<int>>(exec, "keel::CellMesh::cell_dofs", cells, nodes);
  Kokkos::parallel_for(
      "keel::renumber::cell_dofs", index_range(exec, cells), KOKKOS_LAMBDA(std::int64_t cell) {
        for (int k = 0; k < nodes; ++k) new_dofs(cell, k) = number(dofs(cell, k));
      });
  const auto fixed = mesh.fixed_dofs;
  const auto new_fixed = allocate<Vector<int>>(exec, "keel::CellMesh::fixed_dofs", fixed.size());
  Kokkos::parallel_for(
      "keel::renumber::fixed_dofs", index_range(exec, fixed.size()),
      KOKKOS_LAMBDA(std::int64_t k) { new_fixed(k) = number(fixed(k)); });
  fence(exec, "keel::renumber");
  if (!mesh.neighbours.empty()) {
    const std::vector<int> on_host = copy_to_host(exec, number);
    for (SharedEntries& shared : mesh.neighbours) {
      for (int& dof : shared.owned) dof = on_host.at(dof);
    }
  }
  mesh.cell_dofs = new_dofs;
  mesh.fixed_dofs = new_fixed;
  return number;
}

}  // namespace keel::helmholtz
