#include <keel/physics/helmholtz/detail/dof_layout.hpp>
#include <keel/physics/helmholtz/detail/hanging.hpp>

namespace keel::helmholtz::detail {
namespace {

/// The first unknown that is not the business of exactly one node of one cell.
int first_shared_dof(const Exec& exec, const CellMesh& mesh, const Vector<const int>& batch_dofs) {
  const auto uses = allocate_zeroed<Vector<int>>(exec, "keel::CellLoop::uses", mesh.local_dofs());
  Kokkos::parallel_for(
      "keel::CellLoop::count_uses", index_range(exec, batch_dofs.size()), KOKKOS_LAMBDA(std::int64_t k) {
        if (batch_dofs(k) >= 0) Kokkos::atomic_add(&uses(batch_dofs(k)), 1);
      });
  int first = 0;
  Kokkos::parallel_reduce(
      "keel::CellLoop::first_shared", index_range(exec, mesh.owned_dofs),
      KOKKOS_LAMBDA(std::int64_t dof, int& lowest) {
        if (uses(dof) != 1) lowest = min(lowest, int(dof));
      },
      Kokkos::Min<int>(first));
  return std::min(first, mesh.owned_dofs);
}

template <class Real>
Vector<const int> list_marked(const Exec& exec, const Vector<const Real>& marks, int count) {
  int marked = 0;
  Kokkos::parallel_reduce(
      "keel::CellLoop::count_fixed", index_range(exec, count),
      KOKKOS_LAMBDA(std::int64_t dof, int& sum) { sum += marks(dof) != 0; }, marked);
  const auto list = allocate<Vector<int>>(exec, "keel::CellLoop::fixed_dofs", marked);
  Kokkos::parallel_scan(
      "keel::CellLoop::list_fixed", Kokkos::RangePolicy<Exec>(exec, 0, count),
      KOKKOS_LAMBDA(int dof, int& place, bool is_final) {
        if (marks(dof) == 0) return;
        if (is_final) list(place) = dof;
        ++place;
      });
  return list;
}

}  // namespace

template <class Real>
Vector<const Real> mark_fixed(const Exec& exec, const CellMesh& mesh, GhostExchange<Real>& ghosts) {
  const auto marks = allocate_zeroed<Vector<Real>>(exec, "keel::CellLoop::marks", mesh.local_dofs());
  fill_entries<Real>(exec, marks, mesh.fixed_dofs, 1);
  ghosts.add(exec, marks);
  ghosts.update(exec, marks);
  return marks;
}

template <class Real>
DofLayout lay_out_dofs(const Exec& exec, const CellMesh& mesh, const Vector<const int>& cells,
                       const Vector<const Real>& is_fixed) {
  const int n = mesh.degree + 1, nodes = mesh.nodes_per_cell(), lines = nodes / n;
  const int width = batch_cells<Real>(mesh.dim, mesh.degree);
  const bool is_shared = threads_share_cells(mesh.dim, mesh.degree);
  const auto dofs = allocate<Vector<int>>(exec, "keel::CellLoop::dofs", cells.size() * nodes);
  const auto codes =
      allocate<Vector<HangingCode>>(exec, "keel::CellLoop::hanging", mesh.hanging.size() ? cells.size() : 0);
  const auto cell_dofs = mesh.cell_dofs;
  const auto hanging = mesh.hanging;
  Kokkos::parallel_for(
      "keel::CellLoop::pack_dofs", index_range(exec, cells.size()), KOKKOS_LAMBDA(std::int64_t place) {
        const int cell = cells(place), lane = int(place % width);
        if (codes.size() > 0) codes(place) = cell < 0 ? 0 : hanging(cell);
        int* target = &dofs((place - lane) * nodes);
        for (int k = 0; k < n; ++k) {
          for (int line = 0; line < lines; ++line) {
            const int dof = cell < 0 ? no_dof : cell_dofs(cell, k * lines + line);
            target[k * width * lines + place_in_layer(is_shared, width, lines, lane, line)] =
                dof >= 0 && is_fixed(dof) != 0 ? ~dof : dof;
          }
        }
      });
  return {dofs, codes, list_marked(exec, is_fixed, mesh.owned_dofs), first_shared_dof(exec, mesh, dofs)};
}

Vector<const std::uint64_t> first_nodes(const Exec& exec, const CellMesh& mesh) {
  const int dim = mesh.dim, n = mesh.degree + 1, nodes = mesh.nodes_per_cell();
  const auto dofs = mesh.cell_dofs;
  const auto hanging = mesh.hanging;
  const auto first = allocate<Vector<std::uint64_t>>(exec, "keel::helmholtz::first_nodes", mesh.local_dofs());
  Kokkos::deep_copy(exec, first, std::uint64_t(no_node));
  Kokkos::parallel_for(
      "keel::helmholtz::first_nodes", index_range(exec, mesh.cells()), KOKKOS_LAMBDA(std::int64_t cell) {
        const HangingCode code = hanging.size() > 0 ? hanging(cell) : 0;
        for (int k = 0; k < nodes; ++k) {
          std::uint64_t node = cell * nodes + k;
          for (int a = 0; code != 0 && a < dim; ++a) {
            if (line_hangs(code, dim, n - 1, a, NodeIndex::of(k, n))) node |= hanging_node;
          }
          std::uint64_t& chosen = first(dofs(cell, k));
          if (node < chosen) Kokkos::atomic_fetch_min(&chosen, node);
        }
      });
  return first;
}

template Vector<const float> mark_fixed(const Exec&, const CellMesh&, GhostExchange<float>&);
template Vector<const double> mark_fixed(const Exec&, const CellMesh&, GhostExchange<double>&);
template DofLayout lay_out_dofs(const Exec&, const CellMesh&, const Vector<const int>&, const Vector<const float>&);
template DofLayout lay_out_dofs(const Exec&, const CellMesh&, const Vector<const int>&, const Vector<const double>&);

}  // namespace keel::helmholtz::detail
