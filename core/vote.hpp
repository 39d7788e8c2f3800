#pragma once

#include <Kokkos_Macros.hpp>

namespace keel {

/// Whether `condition` holds for every GPU thread that runs in step with this one; on the host, just `condition`.
/// Which threads those are is not fixed, so use it only to choose between ways that give the same result.
KOKKOS_FORCEINLINE_FUNCTION bool holds_for_all_in_step(bool condition) {
#ifdef __CUDA_ARCH__
  return __all_sync(__activemask(), condition);
#else
  return condition;
#endif
}

}  // namespace keel
