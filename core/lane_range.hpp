/// Work on some neighbouring lanes of a pack, as at the ends of a row.
#pragma once

#include <keel/core/pack.hpp>

namespace keel {

/// The lanes from `first` up to but excluding `end`. It holds at least one, and so all of a pack of one.
struct LaneRange {
  int first, end;
};

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Mask<T, N> lanes_in([[maybe_unused]] LaneRange range) {
  if constexpr (N == 1) {
    return {true};
  } else {
    const auto lanes = Pack<T, N>::generate([](int lane) { return T(lane); });
    return (lanes >= range.first) & (lanes < range.end);
  }
}

/// Does not touch the memory of the other lanes, which another thread may be writing.
template <class T, int N, Fusing F>
KOKKOS_FORCEINLINE_FUNCTION void store_lanes(Pack<T, N, F> values, LaneRange range, T* target) {
#if defined(KEEL_X86_PACKS) && defined(__AVX512F__)
  if constexpr (sizeof(values) == 64) {
    constexpr int words = sizeof(T) / 4;
    const auto mask = __mmask16((1U << words * range.end) - (1U << words * range.first));
    return _mm512_mask_storeu_epi32(target, mask, __m512i(values.lanes));
  }
#endif
  if (N == 1 || range.end - range.first == N) {
    values.store(target);
  } else {
    for (int lane = range.first; lane < range.end; ++lane) target[lane] = values[lane];
  }
}

}  // namespace keel
