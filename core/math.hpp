/// Scalar functions for kernels, the same in every Kokkos version. `pack.hpp` overloads them for packs.
#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace keel {

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T quiet_nan = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr T epsilon = std::numeric_limits<T>::epsilon();

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// With a NaN, or zeros of both signs, `min` and `max` may return either argument.
template <Arithmetic T>
KOKKOS_FORCEINLINE_FUNCTION T min(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) return fminf(a, b);
#endif
  return a < b ? a : b;
}

template <Arithmetic T>
KOKKOS_FORCEINLINE_FUNCTION T max(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) return fmaxf(a, b);
#endif
  return a > b ? a : b;
}

using std::abs;
using std::fma;
using std::sqrt;

template <Arithmetic T>
KOKKOS_FORCEINLINE_FUNCTION T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

template <class Integer>
KOKKOS_FORCEINLINE_FUNCTION constexpr Integer ceil_div(Integer count, std::type_identity_t<Integer> divisor) {
  return (count + divisor - 1) / divisor;
}

/// a * b, rounded before any addition can absorb it, whatever the compiler's flags. Takes GCC vectors too.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T rounded_product(T a, T b) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<T, float>) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  T product = a * b;
#if defined(__x86_64__)
  __asm__("" : "+v"(product));
#elif defined(__aarch64__)
  __asm__("" : "+w"(product));
#else
  __asm__("" : "+m"(product));
#endif
  return product;
#endif
}

}  // namespace keel
