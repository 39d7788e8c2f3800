/// Primitives of team kernels, each the shortest that the back end has.
#pragma once

#include <keel/core/backend.hpp>

namespace keel {

/// The bytes to ask of `set_scratch_size` for `team_array<T>(team, count)`.
template <class T>
constexpr int team_array_bytes(int count) {
  return int(sizeof(T)) * count + int(alignof(T));
}

/// `count` values in level 0 of the team's scratch, which a GPU then reaches with its shared-memory instructions.
template <class T, class Team>
KOKKOS_FORCEINLINE_FUNCTION T* team_array(const Team& team, int count) {
  const auto& scratch = team.team_scratch(0);
#ifdef __CUDA_ARCH__
  void* memory = scratch.get_shmem(sizeof(T) * count);
  __builtin_assume(memory != nullptr && __isShared(memory));
#else
  void* memory = scratch.get_shmem_aligned(sizeof(T) * count, alignof(T));
#endif
  return static_cast<T*>(memory);
}

/// Adds atomically to a word of a `team_array`, and returns its old value.
KOKKOS_FORCEINLINE_FUNCTION unsigned add_in_scratch(unsigned& word, unsigned amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&word, amount);
#else
  return Kokkos::atomic_fetch_add(&word, amount);
#endif
}

/// `team.team_barrier()`, without the test for teams smaller than a block that splits a GPU kernel at each barrier.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void synchronise([[maybe_unused]] const Team& team) {
#ifdef __CUDA_ARCH__
  __syncthreads();
#else
  team.team_barrier();
#endif
}

/// The last call of a team in a parallel_for with no scratch but `team_array`. Kokkos gives each team a block of its
/// own, but wraps it in a loop, out of which the compiler hoists constants until registers spill. This ends the loop.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void retire([[maybe_unused]] const Team& team) {
#ifdef __CUDA_ARCH__
  if (int(gridDim.x) != team.league_size()) __trap();
  asm volatile("exit;");
  __builtin_unreachable();
#endif
}

/// Starts to bring one of `Workers` shares of `Count` values into the nearest cache that will hold them.
template <int Count, int Workers, class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_share(const T* first, int worker) {
  constexpr int line = 64 / sizeof(T), lines = (Count + line - 1) / line, rounds = (lines + Workers - 1) / Workers;
  KEEL_UNROLL
  for (int round = 0; round < rounds; ++round) {
#ifdef __CUDA_ARCH__
    const int index = round * Workers + worker;
    if (index < lines) asm volatile("prefetch.global.L2 [%0];" ::"l"(first + index * line));
#else
    const int index = worker * rounds + round;
    if (index < lines) __builtin_prefetch(first + index * line);
#endif
  }
}

}  // namespace keel
