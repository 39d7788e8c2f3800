/// Correctly rounded 1 / x and sqrt(x) for arguments known to lie between 1e-30 and 1e30. A GPU skips the test and
/// the branch that other floats need, and gets the same bits as the host.
#pragma once

#include <keel/core/pack.hpp>

namespace keel {

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> reciprocal_of_normal(Pack<T, N, F> x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    float guess;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x.lanes));
    return fmaf(guess, fmaf(-x.lanes, guess, 1), guess);
  }
#endif
  return 1 / x;
}

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> sqrt_of_normal(Pack<T, N, F> x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x.lanes));
    const float guess = x.lanes * inverse;
    return fmaf(fmaf(-guess, guess, x.lanes), 0.5F * inverse, guess);
  }
#endif
  return sqrt(x);
}

}  // namespace keel
