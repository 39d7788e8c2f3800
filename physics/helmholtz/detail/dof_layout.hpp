/// Set-up of a loop's indices: which unknowns are fixed, which are shared, and where each batch finds its own.
#pragma once

#include <keel/physics/helmholtz/detail/schedule.hpp>

namespace keel::helmholtz::detail {

struct DofLayout {
  /// As described at `no_dof`.
  Vector<const int> batch_dofs;
  Vector<const HangingCode> batch_hanging;
  Vector<const BatchReach> batch_reach;
  Vector<const int> owned_fixed;
  /// See `Launch`.
  int first_shared = 0;
};

/// Not zero at each local unknown that any rank lists as fixed. Collective.
template <class Real>
Vector<const Real> mark_fixed(const Exec& exec, const CellMesh& mesh, GhostExchange<Real>& ghosts);

/// Waits.
template <class Real>
DofLayout lay_out_dofs(const Exec& exec, const CellMesh& mesh, const Schedule& schedule,
                       const Vector<const Real>& is_fixed);

inline constexpr std::uint64_t hanging_node = 1ULL << 62, no_node = ~0ULL;

/// For each local unknown, cell x nodes + node of the first node that has it. A hanging one counts only if this rank
/// has no other, and then has the bit `hanging_node`.
Vector<const std::uint64_t> first_nodes(const Exec& exec, const CellMesh& mesh);

/// Sets the entries of `vector` that `entries` lists.
template <class Real>
void fill_entries(const Exec& exec, const Vector<Real>& vector, const Vector<const int>& entries, Real value) {
  Kokkos::parallel_for(
      "keel::CellLoop::fill_entries", index_range(exec, entries.size()),
      KOKKOS_LAMBDA(std::int64_t k) { vector(entries(k)) = value; });
}

/// target(i) = source(i) at the `entries`.
template <class Real>
void copy_entries(const Exec& exec, const Vector<Real>& target, const Vector<const Real>& source,
                  const Vector<const int>& entries) {
  Kokkos::parallel_for(
      "keel::CellLoop::copy_entries", index_range(exec, entries.size()),
      KOKKOS_LAMBDA(std::int64_t k) { target(entries(k)) = source(entries(k)); });
}

}  // namespace keel::helmholtz::detail
