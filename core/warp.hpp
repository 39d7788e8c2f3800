/// Reductions over the 32 threads of a warp, which all take part and all get the result, on GPUs that have them.
#pragma once

#include <keel/core/wide_integer.hpp>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define KEEL_WARP_REDUCTIONS

namespace keel::warp {

inline constexpr unsigned all_lanes = ~0U;

__device__ __forceinline__ unsigned any_bits(unsigned bits) { return __reduce_or_sync(all_lanes, bits); }
__device__ __forceinline__ int largest(int value) { return __reduce_max_sync(all_lanes, value); }

/// `value` is not NaN.
__device__ __forceinline__ double largest(double value) {
  const auto in_order = [](std::int64_t bits) { return bits ^ std::int64_t(std::uint64_t(bits >> 63) >> 1); };
  const std::int64_t key = in_order(bit_cast<std::int64_t>(value));
  const int high = largest(int(key >> 32));
  const unsigned low = __reduce_max_sync(all_lanes, int(key >> 32) == high ? unsigned(key) : 0U);
  return bit_cast<double>(in_order(std::int64_t(high) << 32 | low));
}

/// Of a signed integer that fits `Digits` digits of 27 bits, whose sums fit 32.
template <int Digits, class Integer>
__device__ __forceinline__ Integer sum(Integer value) {
  constexpr int digit_bits = 27, top = (Digits - 1) * digit_bits;
  Integer total = Integer(__reduce_add_sync(all_lanes, int(value >> top))) << top;
  KEEL_UNROLL
  for (int shift = 0; shift < top; shift += digit_bits) {
    total += Integer(__reduce_add_sync(all_lanes, unsigned(value >> shift) & ((1U << digit_bits) - 1))) << shift;
  }
  return total;
}

}  // namespace keel::warp
#endif
