#pragma once

#include <keel/core/histogram.hpp>
#include <keel/core/reciprocal.hpp>
#include <numbers>

namespace keel::detail {

/// Estimates values' bins without a branch, and looks up among the edges only those that lie close to one.
struct BinFinder {
  using Values = Pack<double>;
  static constexpr double log2_error = 2e-9;

  const double* edges;
  double lower, upper;
  int count;
  bool is_logarithmic;
  double origin = 0, bins_per_unit = 0;
  /// How far from the middle of a bin, in bins, the estimate is certain.
  double sure_within = 0;

  /// `edges` is a copy of those of `bins` that the kernel can read.
  static BinFinder of(const Bins& bins, const double* edges);

  /// Writes each value's place in `Histogram::tallies`.
  template <int Packs>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Values (&values)[Packs], int* places) const {
    // Adding this rounds to a whole number, and leaves it in the low bits.
    constexpr double rounder = 0x1.8p52;
    KEEL_UNROLL
    for (int k = 0; k < Packs; ++k, places += Values::width) {
      const Values value = values[k];
      const Values from_middle = ((is_logarithmic ? rough_log2(value) : value) - origin) * bins_per_unit - 0.5;
      const Values rounded = from_middle + rounder;
      const auto is_inside = (value >= lower) & (value <= upper);
      const Values outlier = select(value < lower, rounder + count,
                                    select(value > upper, Values(rounder + count + 1), rounder + count + 2));
      convert<int>(bit_cast<Words>(select(is_inside, rounded, outlier))).store(places);
      if (any(is_inside & !(abs(from_middle - (rounded - rounder)) < sure_within))) {
        for (int lane = 0; lane < Values::width; ++lane) places[lane] = corrected(places[lane], value[lane]);
      }
    }
  }

 private:
  using Words = Pack<std::uint64_t>;

  /// Within `log2_error` for a positive normal x: its exponent, and the series of artanh about the root of 2.
  KOKKOS_FORCEINLINE_FUNCTION static Values rough_log2(Values x) {
    constexpr std::uint64_t fraction = (std::uint64_t{1} << 52) - 1;
    const auto bits = bit_cast<Words>(x).lanes;
    const Values exponent = bit_cast<Values>(bits >> 52 | bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
    const auto mantissa = bit_cast<Values>((bits & fraction) | bit_cast<std::uint64_t>(1.0));
    const Values s = (mantissa - std::numbers::sqrt2) * reciprocal(mantissa + std::numbers::sqrt2), s2 = s * s;
    const Values artanh = s * (1 + s2 * (1. / 3 + s2 * (1. / 5 + s2 * (1. / 7 + s2 * (1. / 9)))));
    return exponent + (0.5 + 2 * std::numbers::log2e * artanh);
  }

  KOKKOS_INLINE_FUNCTION int corrected(int estimate, double value) const {
    if (!(value >= lower && value <= upper)) return estimate;
    int first = 0, end = count;
    // An estimate is seldom wrong by more than one.
    if (estimate > 0 && estimate <= count && edges[estimate - 1] <= value) first = estimate - 1;
    if (estimate >= -1 && estimate < count - 2 && value < edges[estimate + 2]) end = estimate + 2;
    while (end - first > 1) {
      const int middle = (first + end) / 2;
      (edges[middle] <= value ? first : end) = middle;
    }
    return first;
  }
};

}  // namespace keel::detail
