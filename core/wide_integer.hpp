/// Exact arithmetic for the last step of a reproducible sum.
#pragma once

#include <cstdint>
#include <keel/core/backend.hpp>
#include <keel/core/math.hpp>

namespace keel::detail {

/// (high + low) * 2^exponent, which neither overflows nor loses digits until it is rounded.
struct ScaledNumber {
  double high = 0, low = 0;
  int exponent = 0;

  KOKKOS_INLINE_FUNCTION ScaledNumber divided_by(double divisor) const {
    const double quotient = high / divisor;
    return {quotient, (fma(-quotient, divisor, high) + low) / divisor, exponent};
  }

  KOKKOS_INLINE_FUNCTION double rounded() const { return ldexp(high + low, exponent); }
};

/// A two's complement integer of N 64-bit words, the lowest first.
template <int N>
struct WideInteger {
  __extension__ using TwoWords = unsigned __int128;

  std::uint64_t words[N] = {};

  KOKKOS_FORCEINLINE_FUNCTION static WideInteger from(std::int64_t value) {
    return WideInteger<1>{{std::uint64_t(value)}}.template widened<N>();
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_negative() const { return std::int64_t(words[N - 1]) < 0; }

  template <int M>
  KOKKOS_FORCEINLINE_FUNCTION WideInteger<M> widened() const {
    WideInteger<M> result;
    for (int k = 0; k < M; ++k) result.words[k] = k < N ? words[k < N ? k : 0] : -std::uint64_t(is_negative());
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION WideInteger& operator+=(const WideInteger& other) {
    TwoWords carry = 0;
    for (int k = 0; k < N; ++k) {
      carry += TwoWords(words[k]) + other.words[k];
      words[k] = std::uint64_t(carry);
      carry >>= 64;
    }
    return *this;
  }

  KOKKOS_FORCEINLINE_FUNCTION WideInteger operator-() const {
    WideInteger result;
    for (int k = 0; k < N; ++k) result.words[k] = ~words[k];
    return result += from(1);
  }

  /// Times 2^bits, for `bits` from 1 to 63.
  KOKKOS_FORCEINLINE_FUNCTION WideInteger shifted(int bits) const {
    WideInteger result;
    result.words[0] = words[0] << bits;
    for (int k = 1; k < N; ++k) result.words[k] = words[k] << bits | words[k - 1] >> (64 - bits);
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION WideInteger magnitude() const { return is_negative() ? -*this : *this; }

  /// `factor` is not negative.
  template <int M>
  KOKKOS_FORCEINLINE_FUNCTION WideInteger operator*(const WideInteger<M>& factor) const {
    WideInteger result;
    KEEL_UNROLL
    for (int i = 0; i < M; ++i) {
      TwoWords carry = 0;
      KEEL_UNROLL
      for (int j = 0; i + j < N; ++j) {
        carry += TwoWords(factor.words[i]) * words[j] + result.words[i + j];
        result.words[i + j] = std::uint64_t(carry);
        carry >>= 64;
      }
    }
    return result;
  }

  /// This times 2^exponent. The last bit of `low` stands for all that follow, so `rounded` rounds correctly.
  KOKKOS_INLINE_FUNCTION ScaledNumber scaled(int exponent) const {
    const WideInteger size = magnitude();
    std::uint64_t top = 0, second = 0, third = 0, rest = 0;
    int place = 0;
    KEEL_UNROLL
    for (int k = 0; k < N; ++k) {
      if (size.words[k] == 0) continue;
      top = size.words[k];
      second = k >= 1 ? size.words[k >= 1 ? k - 1 : 0] : 0;
      third = k >= 2 ? size.words[k >= 2 ? k - 2 : 0] : 0;
      for (int below = 0; below < k - 2; ++below) rest |= size.words[below];
      place = k;
    }
    if (top == 0) return {};
    const int zeros = leading_zeros(top);
    const TwoWords upper = (TwoWords(top) << 64 | second) << zeros | (TwoWords(third) << zeros) >> 64;
    const bool has_more = (rest | third << zeros | std::uint64_t(upper) << 42) != 0;
    const double sign = is_negative() ? -1 : 1;
    return {sign * double(std::uint64_t(upper >> 75)),
            sign * 0x1p-53 * double(std::uint64_t(upper << 53 >> 75) | std::uint64_t(has_more)),
            exponent + 64 * (place - 1) - zeros + 75};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int leading_zeros(std::uint64_t word) {
#ifdef __CUDA_ARCH__
    return __clzll(word);
#else
    return __builtin_clzll(word);
#endif
  }
};

}  // namespace keel::detail
