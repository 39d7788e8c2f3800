#pragma once

#include <keel/core/pack.hpp>

namespace keel {

/// 1 / x to within one unit in the last place, for normal x. A GPU skips the special cases of a true division, so the
/// last bit differs between back ends.
template <Arithmetic T>
KOKKOS_FORCEINLINE_FUNCTION T reciprocal(T x) {
#ifdef __CUDA_ARCH__
  T guess;
  if constexpr (std::is_same_v<T, float>) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
    return guess;
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const T error = fma(-x, guess, T(1));
    return fma(fma(error, error, error), guess, guess);
  }
#else
  return 1 / x;
#endif
}

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> reciprocal(Pack<T, N, F> x) {
  if constexpr (N == 1) {
    return reciprocal(x.lanes);
  } else {
    return 1 / x;
  }
}

}  // namespace keel
