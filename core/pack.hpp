/// The number type of Keel's kernels: a SIMD register on the host, one value on a GPU.
#pragma once

#include <cstdint>
#include <keel/core/math.hpp>

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <immintrin.h>
#define KEEL_X86_PACKS
#endif

namespace keel {

/// nvcc takes no vector types in code that may run on the device, so a CUDA build has scalar packs throughout.
#if defined(KOKKOS_ENABLE_CUDA)
inline constexpr int simd_bytes = 0;
#elif defined(__AVX512F__)
inline constexpr int simd_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int simd_bytes = 32;
#else
inline constexpr int simd_bytes = 16;
#endif

template <class T>
inline constexpr int native_width = simd_bytes == 0 ? 1 : simd_bytes / int(sizeof(T));

/// Whether the compiler may fuse a product into a sum. With `never`, only `fma` fuses, so that results have the same
/// bits on every back end, for every pack width and under every flag short of -ffast-math.
enum class Fusing { allowed, never };

namespace detail {

template <class T, int N>
struct Lanes {
  using type [[gnu::vector_size(N * sizeof(T))]] = T;
};

template <class T>
struct Lanes<T, 1> {
  using type = T;
};

}  // namespace detail

/// The result of comparing packs of N values of T.
template <class T, int N>
struct Mask {
  using Integer = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
  using Lanes = std::conditional_t<N == 1, bool, typename detail::Lanes<Integer, N>::type>;
  Lanes lanes;

  // With & and | on a bool, nvcc moves it out of its predicate register and back.
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator&(Mask a, Mask b) {
    return {Lanes(N == 1 ? a.lanes && b.lanes : a.lanes & b.lanes)};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator|(Mask a, Mask b) {
    return {Lanes(N == 1 ? a.lanes || b.lanes : a.lanes | b.lanes)};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator!(Mask a) { return {Lanes(!a.lanes)}; }
  KOKKOS_FORCEINLINE_FUNCTION friend bool all(Mask a) { return !any(!a); }

  KOKKOS_FORCEINLINE_FUNCTION friend bool any(Mask a) {
    if constexpr (N == 1) return a.lanes;
#ifdef KEEL_X86_PACKS
    else if constexpr (sizeof(Lanes) == 64)
      return _mm512_test_epi32_mask(__m512i(a.lanes), __m512i(a.lanes)) != 0;
    else if constexpr (sizeof(Lanes) == 32)
      return _mm256_movemask_ps(__m256(a.lanes)) != 0;
    else if constexpr (sizeof(Lanes) == 16)
      return _mm_movemask_ps(__m128(a.lanes)) != 0;
#endif
    else {
      Integer merged = 0;
      for (int lane = 0; lane < N; ++lane) merged |= a.lanes[lane];
      return merged != 0;
    }
  }
};

/// N values of T with lane-wise arithmetic. A scalar converts to a pack by filling every lane.
template <class T, int N = native_width<T>, Fusing fusing = Fusing::allowed>
struct Pack {
  using value_type = T;
  using Lanes = typename detail::Lanes<T, N>::type;
  using Mask = keel::Mask<T, N>;
  static constexpr int width = N;

  Lanes lanes;

  Pack() = default;

  template <Arithmetic Scalar>
  KOKKOS_FORCEINLINE_FUNCTION Pack(Scalar value) : lanes(T(value) - Lanes{}) {}

  KOKKOS_FORCEINLINE_FUNCTION static Pack from_lanes(Lanes values) {
    Pack pack;
    pack.lanes = values;
    return pack;
  }

  /// The pack whose lane i holds `value_of(i)`.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION static Pack generate(const Function& value_of) {
    if constexpr (N == 1) {
      return T(value_of(0));
    } else {
      Lanes values{};
      for (int lane = 0; lane < N; ++lane) values[lane] = value_of(lane);
      return from_lanes(values);
    }
  }

  /// Loads and stores need no alignment beyond that of T.
  KOKKOS_FORCEINLINE_FUNCTION static Pack load(const T* source) {
    if constexpr (N == 1) {
      return *source;
    } else {
      using Unaligned [[gnu::aligned(alignof(T))]] = Lanes;
      return from_lanes(*reinterpret_cast<const Unaligned*>(source));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(T* target) const {
    if constexpr (N == 1) {
      *target = lanes;
    } else {
      using Unaligned [[gnu::aligned(alignof(T))]] = Lanes;
      *reinterpret_cast<Unaligned*>(target) = lanes;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator[]([[maybe_unused]] int lane) const {
    if constexpr (N == 1) {
      return lanes;
    } else {
      return lanes[lane];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Pack operator-(Pack a) { return from_lanes(-a.lanes); }
  KOKKOS_FORCEINLINE_FUNCTION friend Pack operator+(Pack a, Pack b) { return from_lanes(a.lanes + b.lanes); }
  KOKKOS_FORCEINLINE_FUNCTION friend Pack operator-(Pack a, Pack b) { return from_lanes(a.lanes - b.lanes); }
  KOKKOS_FORCEINLINE_FUNCTION friend Pack operator/(Pack a, Pack b) { return from_lanes(a.lanes / b.lanes); }
  KOKKOS_FORCEINLINE_FUNCTION friend Pack operator*(Pack a, Pack b) {
    if constexpr (fusing == Fusing::never) {
      return from_lanes(rounded_product(a.lanes, b.lanes));
    } else {
      return from_lanes(a.lanes * b.lanes);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION Pack& operator+=(Pack b) { return *this = *this + b; }
  KOKKOS_FORCEINLINE_FUNCTION Pack& operator-=(Pack b) { return *this = *this - b; }
  KOKKOS_FORCEINLINE_FUNCTION Pack& operator*=(Pack b) { return *this = *this * b; }
  KOKKOS_FORCEINLINE_FUNCTION Pack& operator/=(Pack b) { return *this = *this / b; }

  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator<(Pack a, Pack b) { return {a.lanes < b.lanes}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator<=(Pack a, Pack b) { return {a.lanes <= b.lanes}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator>(Pack a, Pack b) { return {a.lanes > b.lanes}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator>=(Pack a, Pack b) { return {a.lanes >= b.lanes}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator==(Pack a, Pack b) { return {a.lanes == b.lanes}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Mask operator!=(Pack a, Pack b) { return {a.lanes != b.lanes}; }

  KOKKOS_FORCEINLINE_FUNCTION friend Pack select(Mask condition, Pack if_true, Pack if_false) {
    return from_lanes(condition.lanes ? if_true.lanes : if_false.lanes);
  }
};

/// Packs whose results do not depend on the back end.
template <class T, int N = native_width<T>>
using StrictPack = Pack<T, N, Fusing::never>;

// One x86 instruction for the lanes of a float or double pack; other packs fall through to the next statement.
#ifdef KEEL_X86_PACKS
#define KEEL_X86_CASE(Type, bytes, call) \
  if constexpr (std::is_same_v<T, Type> && N * sizeof(T) == (bytes)) return Pack<T, N, F>::from_lanes(call);
#define KEEL_RETURN_X86(name, ...)                                        \
  KEEL_X86_CASE(float, 16, _mm_##name##_ps(__VA_ARGS__))                  \
  KEEL_X86_CASE(double, 16, _mm_##name##_pd(__VA_ARGS__))                 \
  KEEL_X86_CASE(float, 32, _mm256_##name##_ps(__VA_ARGS__))               \
  KEEL_X86_CASE(double, 32, _mm256_##name##_pd(__VA_ARGS__))              \
  KEEL_X86_CASE(float, 64, _mm512_maskz_##name##_ps(0xffff, __VA_ARGS__)) \
  KEEL_X86_CASE(double, 64, _mm512_maskz_##name##_pd(0xff, __VA_ARGS__))
#else
#define KEEL_RETURN_X86(name, ...)
#endif

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> min(Pack<T, N, F> a, std::type_identity_t<Pack<T, N, F>> b) {
  KEEL_RETURN_X86(min, a.lanes, b.lanes)
  return Pack<T, N, F>::generate([&](int lane) { return keel::min(a[lane], b[lane]); });
}

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> max(Pack<T, N, F> a, std::type_identity_t<Pack<T, N, F>> b) {
  KEEL_RETURN_X86(max, a.lanes, b.lanes)
  return Pack<T, N, F>::generate([&](int lane) { return keel::max(a[lane], b[lane]); });
}

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> sqrt(Pack<T, N, F> a) {
  KEEL_RETURN_X86(sqrt, a.lanes)
  return Pack<T, N, F>::generate([&](int lane) { return std::sqrt(a[lane]); });
}

/// a * b + c with one rounding. Slow on a host build whose -march has no such instruction.
template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> fma(Pack<T, N, F> a, std::type_identity_t<Pack<T, N, F>> b,
                                              std::type_identity_t<Pack<T, N, F>> c) {
#ifdef __FMA__
  KEEL_RETURN_X86(fmadd, a.lanes, b.lanes, c.lanes)
#endif
  return Pack<T, N, F>::generate([&](int lane) { return std::fma(a[lane], b[lane], c[lane]); });
}

#undef KEEL_RETURN_X86
#undef KEEL_X86_CASE

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N, F> abs(Pack<T, N, F> a) {
  if constexpr (N == 1) {
    return std::abs(a.lanes);
  } else {
    static_assert(std::is_floating_point_v<T>);
    using Bits = typename Mask<T, N>::Lanes;
    using Lanes = typename Pack<T, N, F>::Lanes;
    return Pack<T, N, F>::from_lanes(Lanes(Bits(a.lanes) & ~Bits(-Lanes{})));
  }
}

/// Each lane as a To.
template <class To, class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION Pack<To, N, F> convert(Pack<T, N, F> a) {
#ifdef KEEL_X86_PACKS
  if constexpr (std::is_same_v<T, float> && std::is_same_v<To, double> && N == 4 && simd_bytes >= 32) {
    return Pack<To, N, F>::from_lanes(_mm256_cvtps_pd(a.lanes));
  }
#endif
  if constexpr (std::is_same_v<T, To>) {
    return a;
  } else if constexpr (N > 1 && std::is_integral_v<T>) {
    return Pack<To, N, F>::from_lanes(__builtin_convertvector(a.lanes, typename Pack<To, N, F>::Lanes));
  } else {
    return Pack<To, N, F>::generate([&](int lane) { return To(a[lane]); });
  }
}

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION T largest_lane(Pack<T, N, F> a) {
  T largest = a[0];
  for (int lane = 1; lane < N; ++lane) largest = keel::max(largest, a[lane]);
  return largest;
}

}  // namespace keel
