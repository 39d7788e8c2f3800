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

Vector<BatchReach> find_reach(const Exec& exec, const CellMesh& mesh, const Vector<const int>& batch_dofs, int width,
                              int first_shared) {
  const int size = width * mesh.nodes_per_cell(), owned = mesh.owned_dofs;
  const int own = width * tensor_size(mesh.degree - 1, mesh.dim),
            shared = width * tensor_size(mesh.degree, mesh.dim) - own;
  const auto reach = allocate<Vector<BatchReach>>(exec, "keel::CellLoop::reach", batch_dofs.size() / size);
  Kokkos::parallel_for(
      "keel::CellLoop::reach", index_range(exec, reach.size()), KOKKOS_LAMBDA(std::int64_t batch) {
        int own_end = own, shared_end = shared;
        for (int k = 0; k < size; ++k) {
          const int dof = batch_dofs(batch * size + k);
          own_end = max(own_end, dof < first_shared ? dof + 1 : 0);
          shared_end = max(shared_end, dof < owned ? dof + 1 : 0);
        }
        reach(batch) = {own_end - own, shared_end - shared, false};
      });
  return reach;
}

/// Each team of the host takes a run of batches, and needs atomic additions only where it meets another.
void mark_contested(const Exec& exec, const CellMesh& mesh, const Schedule& schedule,
                    const Vector<const int>& batch_dofs, const Vector<BatchReach>& reach) {
  const auto lowest = allocate<Vector<int>>(exec, "keel::CellLoop::lowest_team", mesh.local_dofs());
  const auto highest = allocate_zeroed<Vector<int>>(exec, "keel::CellLoop::highest_team", mesh.local_dofs());
  Kokkos::deep_copy(exec, lowest, exec.concurrency());
  for (const bool is_marking : {false, true}) {
    for (const Segment& segment : schedule.segments) {
      Kokkos::parallel_for(
          "keel::CellLoop::contested", index_range(exec, segment.batches), KOKKOS_LAMBDA(std::int64_t k) {
            const auto batch = segment.first_batch + k, size = std::int64_t(batch_dofs.size() / reach.size());
            const int team = int(k) / segment.batches_per_team;
            for (std::int64_t slot = batch * size; slot < (batch + 1) * size; ++slot) {
              const int dof = batch_dofs(slot);
              if (dof < 0) continue;
              if (team < lowest(dof)) Kokkos::atomic_fetch_min(&lowest(dof), team);
              if (team > highest(dof)) Kokkos::atomic_fetch_max(&highest(dof), team);
              if (is_marking && lowest(dof) != highest(dof)) reach(batch).is_contested = true;
            }
          });
    }
  }
  fence(exec, "keel::CellLoop::contested");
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
DofLayout lay_out_dofs(const Exec& exec, const CellMesh& mesh, const Schedule& schedule,
                       const Vector<const Real>& is_fixed) {
  const Vector<const int> cells = schedule.cells;
  const int nodes = mesh.nodes_per_cell();
  const int width = batch_cells<Real>(mesh.dim, mesh.degree);
  const auto dofs = allocate<Vector<int>>(exec, "keel::CellLoop::dofs", cells.size() * nodes);
  const auto codes =
      allocate<Vector<HangingCode>>(exec, "keel::CellLoop::hanging", mesh.hanging.size() ? cells.size() : 0);
  const auto cell_dofs = mesh.cell_dofs;
  const auto hanging = mesh.hanging;
  Kokkos::parallel_for(
      "keel::CellLoop::pack_dofs", index_range(exec, cells.size()), KOKKOS_LAMBDA(std::int64_t place) {
        const int cell = cells(place), lane = int(place % width);
        if (codes.size() > 0) codes(place) = cell < 0 ? 0 : hanging(cell);
        for (int k = 0; k < nodes; ++k) {
          const int dof = cell < 0 ? no_dof : cell_dofs(cell, k);
          dofs((place - lane) * nodes + k * width + lane) = dof >= 0 && is_fixed(dof) != 0 ? ~dof : dof;
        }
      });
  const int first_shared = first_shared_dof(exec, mesh, dofs);
  const auto reach = is_gpu<Exec> ? Vector<BatchReach>() : find_reach(exec, mesh, dofs, width, first_shared);
  if (!is_gpu<Exec> && exec.concurrency() > 1) mark_contested(exec, mesh, schedule, dofs, reach);
  return {dofs, codes, reach, list_marked(exec, is_fixed, mesh.owned_dofs), first_shared};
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
template DofLayout lay_out_dofs(const Exec&, const CellMesh&, const Schedule&, const Vector<const float>&);
template DofLayout lay_out_dofs(const Exec&, const CellMesh&, const Schedule&, const Vector<const double>&);

}  // namespace keel::helmholtz::detail
