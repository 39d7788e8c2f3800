#include <keel/physics/helmholtz/detail/hanging.hpp>
#include <keel/physics/helmholtz/detail/schedule.hpp>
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

constexpr int no_place = std::numeric_limits<int>::max();

/// For each local unknown, the first place in `cells` of a cell that holds it.
Vector<const int> first_places(const Exec& exec, const CellMesh& mesh, const Vector<const int>& cells) {
  const auto first = allocate<Vector<int>>(exec, "keel::renumber::first_places", mesh.local_dofs());
  const auto dofs = mesh.cell_dofs;
  const int nodes = mesh.nodes_per_cell();
  Kokkos::deep_copy(exec, first, no_place);
  Kokkos::parallel_for(
      "keel::renumber::first_places", index_range(exec, cells.size()), KOKKOS_LAMBDA(std::int64_t place) {
        for (int k = 0; k < nodes && cells(place) >= 0; ++k) {
          int& known = first(dofs(cells(place), k));
          if (place < known) Kokkos::atomic_fetch_min(&known, int(place));
        }
      });
  return first;
}

}  // namespace

Vector<const int> renumber(const Exec& exec, CellMesh& mesh) {
  validate(exec, mesh);
  const int nodes = mesh.nodes_per_cell(), inner = tensor_size(mesh.degree - 1, mesh.dim), owned = mesh.owned_dofs;
  // Neighbouring threads or lanes have neighbouring cells, so the cells of a batch count off each node together.
  const int group = detail::batch_cells<float>(mesh.dim, mesh.degree);
  const Vector<const int> cells = detail::schedule_cells(exec, mesh, {}, group, false).cells;
  const auto groups = std::int64_t(cells.size() / group);
  const auto order = copy_to_device(exec, "keel::renumber::order", nodes_in_order(mesh.dim, mesh.degree));
  const auto first = first_places(exec, mesh, cells);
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
          if (dof >= owned || first(dof) == no_place) take(dof);
          return;
        }
        const bool is_inside = step < groups;
        const std::int64_t begin = (is_inside ? step : step - groups) * group;
        for (int k = is_inside ? 0 : inner; k < (is_inside ? inner : nodes); ++k) {
          for (std::int64_t place = begin; place < begin + group && cells(place) >= 0; ++place) {
            const int dof = dofs(cells(place), order(k));
            if (dof < owned && first(dof) == place) take(dof);
          }
        }
      });

  const auto new_dofs = allocate<CellTable<int>>(exec, "keel::CellMesh::cell_dofs", mesh.cells(), nodes);
  Kokkos::parallel_for(
      "keel::renumber::cell_dofs", index_range(exec, mesh.cells()), KOKKOS_LAMBDA(std::int64_t cell) {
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
