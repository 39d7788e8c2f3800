#pragma once

#include <Kokkos_Macros.hpp>

namespace keel {

/// Asks a host core for the cache line at `address`, which need not be valid. A GPU hides the wait with other threads.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address, 0, 2);
#endif
}

}  // namespace keel
