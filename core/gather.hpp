/// Primitives for loops over lists of indices.
#pragma once

#include <algorithm>
#include <array>
#include <keel/core/backend.hpp>
#include <keel/core/pack.hpp>

/// For a loop with a long body, whose arrays a GPU must keep in registers and a host may as well leave in its cache.
#ifdef __CUDA_ARCH__
#define KEEL_UNROLL_ON_GPU _Pragma("unroll")
#elif defined(__CUDACC__)
#define KEEL_UNROLL_ON_GPU
#else
#define KEEL_UNROLL_ON_GPU _Pragma("GCC unroll 1")
#endif

namespace keel {

/// Bit i is set where lane i is true.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t lane_bits(Mask<T, N> mask) {
  static_assert(sizeof(T) == 4);
  if constexpr (N == 1) return mask.lanes;
#ifdef KEEL_X86_PACKS
  else if constexpr (N == 16)
    return _mm512_test_epi32_mask(__m512i(mask.lanes), __m512i(mask.lanes));
  else if constexpr (N == 8)
    return _mm256_movemask_ps(__m256(mask.lanes));
  else if constexpr (N == 4)
    return _mm_movemask_ps(__m128(mask.lanes));
#endif
  else {
    std::uint32_t bits = 0;
    for (int lane = 0; lane < N; ++lane) bits |= std::uint32_t(mask.lanes[lane] != 0) << lane;
    return bits;
  }
}

/// The position of the lowest set bit. `bits` is not 0.
KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(int(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

namespace detail {

/// For each byte, the positions of its set bits.
inline constexpr auto bit_positions = [] {
  std::array<std::array<int, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, count = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) table[byte][count++] = bit;
    }
  }
  return table;
}();

}  // namespace detail

/// Stores `first + i` for each set bit i, without a branch, and overwrites up to 8 more entries. For the host only.
inline void store_set_bits(std::uint32_t bits, int first, int* __restrict__ target) {
  KEEL_UNROLL
  for (int shift = 0; shift < 32; shift += 8) {
    const unsigned byte = bits >> shift & 255;
    using Integers = Pack<int, std::min(native_width<int>, 8)>;
    for (int k = 0; k < 8; k += Integers::width) {
      (Integers::load(&detail::bit_positions[byte][k]) + (first + shift)).store(target + k);
    }
    target += __builtin_popcount(byte);
  }
}

/// Loads a value that is not needed again soon, so that on a GPU it pushes nothing out of the first-level cache.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_once(const T& source) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 16 && alignof(T) == 16) {
    int4 words;
    asm("ld.global.nc.L1::no_allocate.v4.s32 {%0, %1, %2, %3}, [%4];"
        : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
        : "l"(&source));
    return bit_cast<T>(words);
  }
#endif
  return source;
}

/// Starts to bring one line into a GPU's second-level cache. The host's own prefetchers follow a stream without help.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_on_gpu([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Loads an aligned record that no thread of this kernel writes. A GPU does so in as few loads as its size allows.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_record(const T& source) {
  static_assert(alignof(T) >= 16);
#ifdef __CUDA_ARCH__
  int4 words[sizeof(T) / 16];
  for (int k = 0; k < int(sizeof(T) / 16); ++k) words[k] = __ldg(reinterpret_cast<const int4*>(&source) + k);
  return bit_cast<T>(words);
#else
  return source;
#endif
}

/// Turns N records of four values of T, `record_of(lane)`, into four packs: one for each field.
template <class T, int N, class RecordOf>
KOKKOS_FORCEINLINE_FUNCTION void gather_records(const RecordOf& record_of, Pack<T, N> (&fields)[4]) {
  static_assert(sizeof(record_of(0)) == 4 * sizeof(T));
  using Result = Pack<T, N>;
  [[maybe_unused]] const auto values = [&](int lane) { return reinterpret_cast<const T*>(&record_of(lane)); };
  if constexpr (N == 1) {
    struct Record {
      T fields[4];
    };
    const auto record = bit_cast<Record>(load_record(record_of(0)));
    for (int field = 0; field < 4; ++field) fields[field] = record.fields[field];
  }
#ifdef KEEL_X86_PACKS
  else if constexpr (N == 4 && sizeof(T) == 8) {
    for (int field = 0; field < 4; field += 2) {
      const auto pair = [&](int lane) { return reinterpret_cast<const double*>(values(lane) + field); };
      const __m256d even = _mm256_loadu2_m128d(pair(2), pair(0)), odd = _mm256_loadu2_m128d(pair(3), pair(1));
      fields[field] = bit_cast<Result>(_mm256_unpacklo_pd(even, odd));
      fields[field + 1] = bit_cast<Result>(_mm256_unpackhi_pd(even, odd));
    }
  } else if constexpr (N == 8 && sizeof(T) == 4) {
    const auto quad = [&](int lane) { return reinterpret_cast<const float*>(values(lane)); };
    const auto row = [&](int lane) { return _mm256_loadu2_m128(quad(lane + 4), quad(lane)); };
    const __m256 a = row(0), b = row(1), c = row(2), d = row(3);
    const __m256 low[] = {_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)};
    const __m256 high[] = {_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)};
    fields[0] = bit_cast<Result>(_mm256_shuffle_ps(low[0], low[1], 0x44));
    fields[1] = bit_cast<Result>(_mm256_shuffle_ps(low[0], low[1], 0xee));
    fields[2] = bit_cast<Result>(_mm256_shuffle_ps(high[0], high[1], 0x44));
    fields[3] = bit_cast<Result>(_mm256_shuffle_ps(high[0], high[1], 0xee));
  } else if constexpr (N == 8 && sizeof(T) == 8) {
    const auto whole = [&](int lane) { return _mm256_loadu_pd(reinterpret_cast<const double*>(values(lane))); };
    const auto row = [&](int lane) {
      return _mm512_maskz_insertf64x4(0xff, _mm512_castpd256_pd512(whole(lane)), whole(lane + 2), 1);
    };
    const __m512d a = row(0), b = row(1), c = row(4), d = row(5);
    const __m512d even[] = {_mm512_maskz_unpacklo_pd(0xff, a, b), _mm512_maskz_unpacklo_pd(0xff, c, d)};
    const __m512d odd[] = {_mm512_maskz_unpackhi_pd(0xff, a, b), _mm512_maskz_unpackhi_pd(0xff, c, d)};
    fields[0] = bit_cast<Result>(_mm512_maskz_shuffle_f64x2(0xff, even[0], even[1], 0x88));
    fields[1] = bit_cast<Result>(_mm512_maskz_shuffle_f64x2(0xff, odd[0], odd[1], 0x88));
    fields[2] = bit_cast<Result>(_mm512_maskz_shuffle_f64x2(0xff, even[0], even[1], 0xdd));
    fields[3] = bit_cast<Result>(_mm512_maskz_shuffle_f64x2(0xff, odd[0], odd[1], 0xdd));
  } else if constexpr (N == 16 && sizeof(T) == 4) {
    const auto quad = [&](int lane) { return _mm_loadu_ps(reinterpret_cast<const float*>(values(lane))); };
    const auto row = [&](int lane) {
      const __m512 half = _mm512_insertf32x4(_mm512_castps128_ps512(quad(lane)), quad(lane + 4), 1);
      return _mm512_insertf32x4(_mm512_insertf32x4(half, quad(lane + 8), 2), quad(lane + 12), 3);
    };
    const __m512 a = row(0), b = row(1), c = row(2), d = row(3);
    const __m512 low[] = {_mm512_maskz_unpacklo_ps(0xffff, a, b), _mm512_maskz_unpacklo_ps(0xffff, c, d)};
    const __m512 high[] = {_mm512_maskz_unpackhi_ps(0xffff, a, b), _mm512_maskz_unpackhi_ps(0xffff, c, d)};
    fields[0] = bit_cast<Result>(_mm512_maskz_shuffle_ps(0xffff, low[0], low[1], 0x44));
    fields[1] = bit_cast<Result>(_mm512_maskz_shuffle_ps(0xffff, low[0], low[1], 0xee));
    fields[2] = bit_cast<Result>(_mm512_maskz_shuffle_ps(0xffff, high[0], high[1], 0x44));
    fields[3] = bit_cast<Result>(_mm512_maskz_shuffle_ps(0xffff, high[0], high[1], 0xee));
  }
#endif
  else {
    for (int field = 0; field < 4; ++field) {
      fields[field] = Result::generate([&](int lane) { return values(lane)[field]; });
    }
  }
}

template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION T lane_sum(Pack<T, N, F> pack) {
  T sums[N];
  pack.store(sums);
  for (int half = N / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) sums[lane] += sums[lane + half];
  }
  return sums[0];
}

}  // namespace keel
