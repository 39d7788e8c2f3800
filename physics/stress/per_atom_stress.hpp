/// Per-atom stress, s_i = -(1/2) sum_j r_ij f_ij^T, from the caller's pair forces and neighbour list.
#pragma once

#include <keel/physics/stress/tensor_components.hpp>

namespace keel {

/// What a pair functor returns for (i, j). Beyond the cutoff the force is 0.
template <class T, int D>
struct PairForce {
  /// r_i - r_j
  T offset[D];
  /// Of j on i.
  T force[D];
};

/// A neighbour list as a table: atom i has the neighbours indices(i, 0) to indices(i, counts(i) - 1). Any type with
/// the same three functions serves as a list.
template <class Counts, class Indices>
struct NeighbourTable {
  Counts counts;
  Indices indices;

  std::int64_t atoms() const { return counts.extent(0); }
  KOKKOS_INLINE_FUNCTION int count(std::int64_t i) const { return int(counts(i)); }
  KOKKOS_INLINE_FUNCTION std::int64_t neighbour(std::int64_t i, int k) const { return indices(i, k); }
};

/// A list in compressed rows: atom i has the neighbours indices(starts(i)) to indices(starts(i + 1) - 1).
template <class Starts, class Indices>
struct NeighbourRuns {
  Starts starts;
  Indices indices;

  std::int64_t atoms() const { return starts.extent(0) > 0 ? starts.extent(0) - 1 : 0; }
  KOKKOS_INLINE_FUNCTION int count(std::int64_t i) const { return int(starts(i + 1) - starts(i)); }
  KOKKOS_INLINE_FUNCTION std::int64_t neighbour(std::int64_t i, int k) const { return indices(starts(i) + k); }
};

template <class Counts, class Indices>
NeighbourTable(Counts, Indices) -> NeighbourTable<Counts, Indices>;
template <class Starts, class Indices>
NeighbourRuns(Starts, Indices) -> NeighbourRuns<Starts, Indices>;

enum class ListKind {
  /// A pair is listed under one of its atoms. The other's share is added atomically, so with threads the last bits of
  /// the result vary from run to run.
  half,
  /// A pair is listed under both. No atomics, and the result repeats bit for bit.
  full
};

namespace detail {

template <int D, ListKind kind, class List, class Pair, class Stress>
struct AccumulateAtomStress {
  using Layout = TensorLayout<D, Stress>;

  List list;
  Pair pair;
  Stress stress;
  std::int64_t listed_atoms;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t i) const {
    double sums[D * D] = {};
    const int count = i < listed_atoms ? list.count(i) : 0;
    for (int k = 0; k < count; ++k) {
      const std::int64_t j = list.neighbour(i, k);
      const auto ij = pair(i, j);
      double share[D * D];
      bool interacts = false;
      KEEL_UNROLL
      for (int c = 0; c < D * D; ++c) {
        share[c] = -0.5 * double(ij.offset[c / D]) * double(ij.force[c % D]);
        sums[c] += share[c];
        interacts = interacts || ij.force[c % D] != 0;
      }
      if (kind == ListKind::half && interacts && j < std::int64_t(stress.extent(0))) deposit(j, share);
    }
    deposit(i, sums);
  }

  KOKKOS_FORCEINLINE_FUNCTION void deposit(std::int64_t atom, const double* tensor) const {
    KEEL_UNROLL
    for (int c = 0; c < D * D; ++c) {
      if (Layout::is_symmetric && c % D < c / D) continue;
      double& target = Layout::is_symmetric ? stress.access(atom, Layout::index(c / D, c % D), 0)
                                            : stress.access(atom, c / D, c % D);
      if constexpr (kind == ListKind::half) {
        Kokkos::atomic_add(&target, tensor[c]);
      } else {
        target = tensor[c];
      }
    }
  }
};

}  // namespace detail

/// Overwrites `stress`, a View of doubles in either form of tensor_components.hpp. `pair(i, j)` returns a PairForce of
/// float or double. `stress` may have more rows than the list has atoms: from a half list, a ghost j gets its share if
/// it has a row, for the caller to send home. Neither waits nor allocates.
template <int D, ListKind kind, class Exec, class List, class Pair, class Stress>
void per_atom_stress(const Exec& exec, const List& list, const Pair& pair, const Stress& stress) {
  static_assert(std::is_same_v<typename Stress::value_type, double>, "keel::per_atom_stress: the result is double");
  static_assert(Kokkos::SpaceAccessibility<Exec, typename Stress::memory_space>::accessible,
                "keel::per_atom_stress: the execution space cannot write this View");
  detail::TensorLayout<D, Stress>::check(stress, "keel::per_atom_stress");
  const std::int64_t rows = stress.extent(0);
  if (list.atoms() > rows) {
    throw InputError("keel::per_atom_stress: the list has ", list.atoms(), " atoms, but \"", stress.label(), "\" has ",
                     rows, " rows");
  }
  if constexpr (kind == ListKind::half) {
    // With no listed atoms, the kernel for full lists clears every row.
    Kokkos::parallel_for("keel::per_atom_stress::clear", index_range(exec, rows),
                         detail::AccumulateAtomStress<D, ListKind::full, List, Pair, Stress>{list, pair, stress, 0});
  }
  Kokkos::parallel_for("keel::per_atom_stress", index_range(exec, kind == ListKind::half ? list.atoms() : rows),
                       detail::AccumulateAtomStress<D, kind, List, Pair, Stress>{list, pair, stress, list.atoms()});
}

}  // namespace keel
