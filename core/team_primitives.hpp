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

/// Starts to bring the line at `address` into a GPU's L2 cache. The host's own prefetchers need no help.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_to_l2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace keel
