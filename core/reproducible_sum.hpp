/// Sums of doubles that have the same bits for any order and grouping of the terms, on every back end.
///
/// The binary places are divided once and for all into bins of 48. A term is cut into one integer slice for each bin,
/// and each bin adds its slices exactly. A sum keeps three bins, from the highest that any term reaches (its level)
/// down. What it drops depends on the largest term alone, and is below 2^-96 of that term for each term added.
#pragma once

#include <keel/core/pack.hpp>
#include <keel/core/warp.hpp>
#include <keel/core/wide_integer.hpp>

namespace keel {
namespace detail {

inline constexpr int bin_bits = 48;
inline constexpr int kept_bins = 3;
/// The bins of this level reach down to the smallest denormal number.
inline constexpr int lowest_level = -20;

/// The slices of a bin are multiples of 2 to this power.
KOKKOS_FORCEINLINE_FUNCTION constexpr int unit_exponent(int bin) { return bin_bits * bin - bin_bits / 2; }

/// Infinite above the range of double; `exponent` is at least -1022.
KOKKOS_FORCEINLINE_FUNCTION double power_of_two(int exponent) {
  return bit_cast<double>(std::uint64_t(min(exponent, 1024) + 1023) << 52);
}

/// The least e from -1022 on with magnitude < 2^e.
KOKKOS_FORCEINLINE_FUNCTION int exponent_above(double magnitude) {
  return int(bit_cast<std::uint64_t>(magnitude) >> 52) - 1022;
}

/// The lowest level that leaves nothing of a number below 2^exponent to higher bins.
KOKKOS_FORCEINLINE_FUNCTION int level_below(int exponent) {
  constexpr int bias = 64;
  return ceil_div(exponent + 1 - unit_exponent(1 - bias), bin_bits) - bias;
}

/// Moves `bins`, the highest first, up by `levels`; the lowest drop out.
template <class Bin>
KOKKOS_FORCEINLINE_FUNCTION void raise_bins(Bin (&bins)[kept_bins], int levels) {
  bins[2] = levels == 0 ? bins[2] : levels == 1 ? bins[1] : levels == 2 ? bins[0] : Bin{};
  bins[1] = levels == 0 ? bins[1] : levels == 1 ? bins[0] : Bin{};
  bins[0] = levels == 0 ? bins[0] : Bin{};
}

/// The kept bins of each of `Width` lanes, in 64 bits each.
template <int Width>
class LaneBins {
 public:
  using Terms = Pack<double, Width>;

  /// Adds `terms[k] * scale`, in units of the top bin. `scale` is a power of two, and each product is below 2^47.
  /// Adding 1.5 * 2^52 units rounds a term to whole units, and leaves their number in the low bits of the result.
  /// Terms that have no digits below the second bin may pass `Bins = 2`, which halves the work.
  template <int Bins = kept_bins, int Count>
  KOKKOS_FORCEINLINE_FUNCTION void deposit(const Terms (&terms)[Count], double scale) {
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
    static_assert(Count < 0, "keel: -ffast-math and -fassociative-math would make reproducible sums wrong");
#endif
    constexpr double rounders[kept_bins] = {0x1.8p52, 0x1.8p4, 0x1.8p-44};
    constexpr int last = Bins - 1;
    KEEL_UNROLL
    for (int bin = 0; bin < Bins; ++bin) bins_[bin] -= Count * bit_cast<std::uint64_t>(rounders[bin]);
    KEEL_UNROLL
    for (int k = 0; k < Count; ++k) {
      Terms rest = terms[k] * scale;
      if constexpr (Bins == 3) {
        const Terms top = rest + rounders[0];
        rest -= top - rounders[0];
        bins_[0] += bit_cast<Words>(top.lanes);
      }
      const Terms upper = rest + rounders[last - 1];
      const Terms lower = rest + ((rounders[last - 1] + rounders[last]) - upper);
      bins_[last - 1] += bit_cast<Words>(upper.lanes);
      bins_[last] += bit_cast<Words>(lower.lanes);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void raise(int levels) { raise_bins(bins_, levels); }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t lane(int bin, int index) const {
    return std::int64_t(Pack<std::uint64_t, Width>::from_lanes(bins_[bin])[index]);
  }

  KOKKOS_FORCEINLINE_FUNCTION WideInteger<2> total(int bin) const {
    WideInteger<2> sum;
    for (int index = 0; index < Width; ++index) sum += WideInteger<2>::from(lane(bin, index));
    return sum;
  }

 private:
  using Words = typename Lanes<std::uint64_t, Width>::type;
  Words bins_[kept_bins] = {};
};

/// Which of NaN and the two infinities were among the terms.
struct NonFiniteTerms {
  unsigned seen = 0;

  KOKKOS_FORCEINLINE_FUNCTION void add(double term) { seen |= term > 0 ? 1 : term < 0 ? 2 : 3; }
  KOKKOS_FORCEINLINE_FUNCTION double sum() const {
    return seen == 1 ? infinity<double> : seen == 2 ? -infinity<double> : quiet_nan<double>;
  }
};

}  // namespace detail

/// A sum of up to 2^63 terms, as plain data that may be copied between devices and ranks. It starts at zero, and
/// serves as the value of a Kokkos::parallel_reduce. A hot loop adds to a `RunningSum` and merges its total.
class ReproducibleSum {
 public:
  ReproducibleSum() = default;

  KOKKOS_FORCEINLINE_FUNCTION ReproducibleSum(const detail::WideInteger<2> (&bins)[detail::kept_bins], int level,
                                              detail::NonFiniteTerms non_finite)
      : bins_{bins[0], bins[1], bins[2]}, level_(level), non_finite_(non_finite) {}

  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION ReproducibleSum(const detail::LaneBins<Width>& bins, int level,
                                              detail::NonFiniteTerms non_finite = {})
      : bins_{bins.total(0), bins.total(1), bins.total(2)}, level_(level), non_finite_(non_finite) {}

  KOKKOS_FORCEINLINE_FUNCTION void merge(ReproducibleSum other) {
    if (level_ != other.level_) {
      const int level = max(level_, other.level_);
      detail::raise_bins(bins_, level - level_);
      detail::raise_bins(other.bins_, level - other.level_);
      level_ = level;
    }
    for (int bin = 0; bin < detail::kept_bins; ++bin) bins_[bin] += other.bins_[bin];
    non_finite_.seen |= other.non_finite_.seen;
  }

#ifdef KEEL_WARP_REDUCTIONS
  /// For sums of fewer than 2^60 terms.
  __device__ __forceinline__ void merge_in_warp() {
    const int level = warp::largest(level_);
    if (level != level_) detail::raise_bins(bins_, level - level_);
    level_ = level;
    KEEL_UNROLL
    for (auto& bin : bins_) {
      const __int128 total = warp::sum<4>(__int128(bin.words[1]) << 64 | bin.words[0]);
      bin = {{std::uint64_t(total), std::uint64_t(total >> 64)}};
    }
    non_finite_.seen = warp::any_bits(non_finite_.seen);
  }
#endif

  KOKKOS_FORCEINLINE_FUNCTION ReproducibleSum& operator+=(const ReproducibleSum& other) {
    merge(other);
    return *this;
  }

  template <Arithmetic Term>
  KOKKOS_FORCEINLINE_FUNCTION ReproducibleSum& operator+=(Term term);

  /// The sum, rounded once. NaN and infinities among the terms give what IEEE addition gives.
  KOKKOS_INLINE_FUNCTION double value() const {
    return non_finite_.seen ? non_finite_.sum() : units<4>().scaled(unit_exponent()).rounded();
  }

  /// The sum over a positive `count`, which is finite even where the sum overflows.
  KOKKOS_INLINE_FUNCTION double divided_by(double count) const {
    return non_finite_.seen ? non_finite_.sum() : units<4>().scaled(unit_exponent()).divided_by(count).rounded();
  }

  /// The sum of the finite terms is `units` times 2^unit_exponent.
  template <int Words>
  KOKKOS_FORCEINLINE_FUNCTION detail::WideInteger<Words> units() const {
    detail::WideInteger<Words> total;
    for (const auto& bin : bins_) (total = total.shifted(detail::bin_bits)) += bin.template widened<Words>();
    return total;
  }
  KOKKOS_FORCEINLINE_FUNCTION int unit_exponent() const {
    return detail::unit_exponent(level_ - (detail::kept_bins - 1));
  }

 private:
  /// Below the level of any term, or of any term's square.
  static constexpr int empty_level = -64;

  detail::WideInteger<2> bins_[detail::kept_bins];
  int level_ = empty_level;
  detail::NonFiniteTerms non_finite_;
};

/// The most packs that one `RunningSum` takes.
inline constexpr int running_sum_capacity = 1 << 15;

/// The part of a sum that one thread holds in registers: eight of them on a GPU, and about 14 instructions a term.
template <int Width = native_width<double>>
class RunningSum {
 public:
  using Terms = Pack<double, Width>;

  /// Adds every lane. Several packs at a time are cheaper than one.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Terms (&terms)[Count]) {
    const double limit = detail::power_of_two(detail::unit_exponent(level_ + 1) - 1);
    Terms finite[Count];
    auto fits = abs(terms[0]) < limit;
    KEEL_UNROLL
    for (int k = 0; k < Count; ++k) {
      finite[k] = terms[k];
      fits = fits & (abs(terms[k]) < limit);
    }
    if (!all(fits)) make_room(finite);
    bins_.deposit(finite, detail::power_of_two(-detail::unit_exponent(level_)));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Terms terms) {
    const Terms one[1] = {terms};
    add(one);
  }

  KOKKOS_FORCEINLINE_FUNCTION ReproducibleSum total() const { return {bins_, level_, non_finite_}; }

 private:
  /// Sets the non-finite terms aside and rises to the level of the others.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void make_room(Terms (&terms)[Count]) {
    Terms largest = 0;
    KEEL_UNROLL
    for (int k = 0; k < Count; ++k) {
      const auto is_finite = abs(terms[k]) < infinity<double>;
      if (!all(is_finite)) {
        for (int lane = 0; lane < Width; ++lane) {
          if (!(abs(terms[k][lane]) < infinity<double>)) non_finite_.add(terms[k][lane]);
        }
        terms[k] = select(is_finite, terms[k], Terms(0));
      }
      largest = max(largest, abs(terms[k]));
    }
    const int level = max(level_, detail::level_below(detail::exponent_above(largest_lane(largest))));
    bins_.raise(level - level_);
    level_ = level;
  }

  detail::LaneBins<Width> bins_;
  int level_ = detail::lowest_level;
  detail::NonFiniteTerms non_finite_;
};

template <Arithmetic Term>
KOKKOS_FORCEINLINE_FUNCTION ReproducibleSum& ReproducibleSum::operator+=(Term term) {
  RunningSum<1> single;
  single.add(double(term));
  return *this += single.total();
}

}  // namespace keel
