/// Count, sum, mean, variance and extremes, with the same bits for any order and grouping of the values.
#pragma once

#include <keel/core/reproducible_sum.hpp>
#include <keel/core/vote.hpp>

namespace keel {

/// Whether NaN and infinities enter the results, as in IEEE arithmetic, or are only counted.
enum class NonFinite { propagate, skip };

/// What has no value is NaN: all but the counts and the sum where no value is used. A zero is never negative.
struct Summary {
  /// The values used.
  std::int64_t count = 0;
  std::int64_t nan_count = 0, inf_count = 0;
  double sum = 0;
  double mean = quiet_nan<double>;
  /// With the divisor `count`.
  double variance = quiet_nan<double>;
  double min = quiet_nan<double>, max = quiet_nan<double>;
  /// The extremes of |x|.
  double abs_min = quiet_nan<double>, abs_max = quiet_nan<double>;
};

template <class Real, int Width>
class RunningStatistics;

/// The statistics of some values, as plain data that merges over time, chunks, threads and ranks. It starts empty.
/// The values and their squares are summed in enough digits that the variance suffers no cancellation.
class alignas(16) Statistics {
 public:
  KOKKOS_FORCEINLINE_FUNCTION void merge(Statistics other) {
    sum_.merge(other.sum_);
    squares_.merge(other.squares_);
    square_errors_.merge(other.square_errors_);
    min_ = min(min_, other.min_);
    max_ = max(max_, other.max_);
    abs_min_ = min(abs_min_, other.abs_min_);
    finite_count_ += other.finite_count_;
    nan_count_ += other.nan_count_;
    plus_inf_count_ += other.plus_inf_count_;
    minus_inf_count_ += other.minus_inf_count_;
  }

#ifdef KEEL_WARP_REDUCTIONS
  /// Gives each thread of a warp the merge of all, which hold fewer than 2^53 values.
  __device__ __forceinline__ void merge_in_warp() {
    sum_.merge_in_warp();
    squares_.merge_in_warp();
    square_errors_.merge_in_warp();
    min_ = -warp::largest(-min_);
    max_ = warp::largest(max_);
    abs_min_ = -warp::largest(-abs_min_);
    finite_count_ = warp::sum<2>(finite_count_);
    if (warp::any_bits((nan_count_ | plus_inf_count_ | minus_inf_count_) != 0) == 0) return;
    nan_count_ = warp::sum<2>(nan_count_);
    plus_inf_count_ = warp::sum<2>(plus_inf_count_);
    minus_inf_count_ = warp::sum<2>(minus_inf_count_);
  }
#endif

  /// Adds one value. A hot loop uses `RunningStatistics`.
  template <Arithmetic Value>
  KOKKOS_INLINE_FUNCTION void add(Value value);

  /// Takes back `count` of the NaN, which stood for values that are missing.
  KOKKOS_FORCEINLINE_FUNCTION void forget_nans(std::int64_t count) { nan_count_ -= count; }

  KOKKOS_FORCEINLINE_FUNCTION bool is_empty() const {
    return finite_count_ + nan_count_ + plus_inf_count_ + minus_inf_count_ == 0;
  }

  KOKKOS_INLINE_FUNCTION Summary summary(NonFinite non_finite = NonFinite::propagate) const {
    Summary result = finite_summary();
    result.nan_count = nan_count_;
    result.inf_count = plus_inf_count_ + minus_inf_count_;
    if (non_finite == NonFinite::skip || result.nan_count + result.inf_count == 0) return result;

    constexpr double inf = infinity<double>, nan = quiet_nan<double>;
    const std::int64_t count = finite_count_ + result.nan_count + result.inf_count;
    if (nan_count_ > 0) return {count, result.nan_count, result.inf_count, nan};
    result.count = count;
    result.sum = result.mean = minus_inf_count_ == 0 ? inf : plus_inf_count_ == 0 ? -inf : nan;
    result.variance = nan;
    result.min = minus_inf_count_ > 0 ? -inf : unsigned_zero(min_);
    result.max = plus_inf_count_ > 0 ? inf : unsigned_zero(max_);
    result.abs_min = abs_min_;
    result.abs_max = inf;
    return result;
  }

 private:
  template <class Real, int Width>
  friend class RunningStatistics;

  /// Which of 0 and -0 is the extreme would depend on the order.
  KOKKOS_FORCEINLINE_FUNCTION static double unsigned_zero(double value) { return value + 0.0; }

  KOKKOS_INLINE_FUNCTION Summary finite_summary() const {
    if (finite_count_ == 0) return {};
    return {.count = finite_count_,
            .sum = sum_.value(),
            .mean = unsigned_zero(sum_.divided_by(double(finite_count_))),
            .variance = finite_variance(),
            .min = unsigned_zero(min_),
            .max = unsigned_zero(max_),
            .abs_min = abs_min_,
            .abs_max = max(abs(min_), abs(max_))};
  }

  /// (n sum(x^2) - sum(x)^2) / n^2, whose numerator is worked out in integers.
  KOKKOS_INLINE_FUNCTION double finite_variance() const {
    constexpr int words = 7, half_bin = detail::bin_bits / 2;
    using Wide = detail::WideInteger<words>;
    Wide numerator = squares_.units<4>().widened<words>().shifted(detail::bin_bits);
    numerator += square_errors_.units<4>().widened<words>();
    numerator = numerator * detail::WideInteger<1>::from(finite_count_);
    const int exponent = 2 * sum_.unit_exponent();
    for (int unit = square_errors_.unit_exponent(); unit > exponent; unit -= half_bin) {
      numerator = numerator.shifted(half_bin);
    }
    const auto sum = sum_.units<4>().magnitude();
    numerator += -(sum.widened<words>() * sum);
    if (numerator.is_negative()) return 0;
    const auto count = double(finite_count_);
    return numerator.scaled(exponent).divided_by(count).divided_by(count).rounded();
  }

  // Of the finite values. A square is its rounded value plus the error of that rounding, which is one level lower.
  ReproducibleSum sum_, squares_, square_errors_;
  double min_ = infinity<double>, max_ = -infinity<double>, abs_min_ = infinity<double>;
  std::int64_t finite_count_ = 0, nan_count_ = 0, plus_inf_count_ = 0, minus_inf_count_ = 0;
};

/// The part of a `Statistics` that one thread holds in registers, for up to `running_sum_capacity` packs.
template <class Real, int Width = native_width<double>>
class RunningStatistics {
 public:
  using Values = Pack<Real, Width>;

  KOKKOS_FORCEINLINE_FUNCTION RunningStatistics() { rise_to(detail::lowest_level, lowest_square_level); }

  /// Adds `count` values. If they do not fill the packs, the other lanes hold NaN.
  template <int Packs>
  KOKKOS_FORCEINLINE_FUNCTION void add(Values (&values)[Packs], int count = Packs * Width) {
    auto fits = abs(values[0]) < limit_;
    KEEL_UNROLL
    for (int k = 1; k < Packs; ++k) fits = fits & (abs(values[k]) < limit_);
    Values smallest = infinity<Real>;
    if (all(fits)) {
      KEEL_UNROLL
      for (int k = 0; k < Packs; ++k) note_extremes(values[k], values[k], smallest);
    } else {
      make_room(values, smallest);
      padding_ += Packs * Width - count;
    }
    abs_min_ = min(abs_min_, smallest);
    count_ += count;
    if (!holds_for_all_in_step(!any(smallest < sum_floor_))) {
      deposit<3, 3>(values);
    } else if (!holds_for_all_in_step(!any(smallest < square_floor_))) {
      deposit<2, 3>(values);
    } else {
      deposit<2, 2>(values);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Statistics total() const {
    Statistics result;
    result.sum_ = {sum_, level_};
    result.squares_ = {squares_, square_level_};
    result.square_errors_ = {square_errors_, square_level_ - 1};
    result.min_ = -largest_lane(-min_);
    result.max_ = largest_lane(max_);
    result.abs_min_ = -largest_lane(-abs_min_);
    int non_finite = -padding_;
    for (int lane = 0; lane < Width; ++lane) non_finite += int(non_finite_[lane]);
    result.finite_count_ = count_ - non_finite;
    result.nan_count_ = non_finite - plus_inf_count_ - minus_inf_count_;
    result.plus_inf_count_ = plus_inf_count_;
    result.minus_inf_count_ = minus_inf_count_;
    return result;
  }

 private:
  using Doubles = Pack<double, Width>;

  static constexpr int lowest_square_level = 2 * detail::lowest_level - 1;
  static constexpr bool has_exact_squares = std::is_same_v<Real, float>;
  static constexpr Real least_positive = std::numeric_limits<Real>::denorm_min();

  KOKKOS_FORCEINLINE_FUNCTION void note_extremes(Values for_min, Values for_max, Values& smallest) {
    min_ = min(min_, for_min);
    max_ = max(max_, for_max);
    smallest = min(abs(for_min), smallest);
  }

  template <int SumBins, int SquareBins, int Packs>
  KOKKOS_FORCEINLINE_FUNCTION void deposit(const Values (&values)[Packs]) {
    Doubles x[Packs], squares[Packs];
    KEEL_UNROLL
    for (int k = 0; k < Packs; ++k) x[k] = convert<double>(values[k]);
    sum_.template deposit<SumBins>(x, scale_);
    if constexpr (has_exact_squares) {
      KEEL_UNROLL
      for (int k = 0; k < Packs; ++k) squares[k] = x[k] * x[k];
      squares_.template deposit<SquareBins>(squares, square_scale_);
    } else {
      Doubles errors[Packs];
      KEEL_UNROLL
      for (int k = 0; k < Packs; ++k) {
        // Scaled first, a square neither overflows nor underflows.
        const Doubles scaled = x[k] * square_scale_;
        squares[k] = Doubles::from_lanes(rounded_product(scaled.lanes, scaled.lanes));
        errors[k] = fma(scaled, scaled, -squares[k]);
      }
      squares_.template deposit<SquareBins>(squares, 1);
      square_errors_.template deposit<SquareBins>(errors, detail::power_of_two(detail::bin_bits));
    }
  }

  /// Counts the non-finite values and replaces them by zeros, notes the extremes, and rises to their levels.
  template <int Packs>
  KOKKOS_FORCEINLINE_FUNCTION void make_room(Values (&values)[Packs], Values& smallest) {
    constexpr Real inf = infinity<Real>;
    auto has_infinity = abs(values[0]) == inf;
    KEEL_UNROLL
    for (int k = 1; k < Packs; ++k) has_infinity = has_infinity | (abs(values[k]) == inf);
    if (any(has_infinity)) {
      KEEL_UNROLL
      for (int k = 0; k < Packs; ++k) {
        for (int lane = 0; lane < Width; ++lane) {
          plus_inf_count_ += values[k][lane] == inf;
          minus_inf_count_ += values[k][lane] == -inf;
        }
      }
    }
    KEEL_UNROLL
    for (int k = 0; k < Packs; ++k) {
      const auto is_finite = abs(values[k]) < inf;
      note_extremes(select(is_finite, values[k], Values(inf)), select(is_finite, values[k], Values(-inf)), smallest);
      non_finite_ += select(is_finite, Values(0), Values(1));
      values[k] = select(is_finite, values[k], Values(0));
    }
    const Values largest = max(max_, -min_);
    if (all(largest < limit_)) return;
    const int exponent = detail::exponent_above(largest_lane(largest));
    rise_to(detail::level_below(exponent), detail::level_below(2 * exponent + 1));
  }

  KOKKOS_FORCEINLINE_FUNCTION void rise_to(int level, int square_level) {
    using detail::power_of_two, detail::unit_exponent;
    sum_.raise(level - level_);
    squares_.raise(square_level - square_level_);
    square_errors_.raise(square_level - square_level_);
    level_ = level;
    square_level_ = square_level;
    scale_ = power_of_two(-unit_exponent(level));
    // Only zeros among floats stay at a level whose scale is beyond the range of double.
    square_scale_ = power_of_two(min(-unit_exponent(square_level) / (has_exact_squares ? 1 : 2), 1023));
    const int limit_exponent = min(unit_exponent(level + 1), unit_exponent(square_level + 1) / 2) - 1;
    limit_ = max(Real(power_of_two(limit_exponent)), Real(least_positive));
    constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
    const int lowest_square_bin = square_level - (has_exact_squares ? 1 : 2);
    sum_floor_ = Real(power_of_two(unit_exponent(level - 1) + fraction_bits));
    square_floor_ = Real(power_of_two(unit_exponent(lowest_square_bin) / 2 + fraction_bits));
  }

  detail::LaneBins<Width> sum_, squares_, square_errors_;
  Values min_ = infinity<Real>, max_ = -infinity<Real>, abs_min_ = infinity<Real>;
  /// Includes the lanes that held no value, which `padding_` counts.
  Values non_finite_ = 0;
  int count_ = 0, padding_ = 0, plus_inf_count_ = 0, minus_inf_count_ = 0;
  int level_ = detail::lowest_level, square_level_ = lowest_square_level;
  /// Values below `limit_` fit these levels, and the scales bring them to the units of the top bins.
  double scale_ = 0, square_scale_ = 0;
  Real limit_ = 0;
  /// Values from these on leave nothing in the last bin of the sum, and of the squares.
  Real sum_floor_ = 0, square_floor_ = 0;
};

template <Arithmetic Value>
KOKKOS_INLINE_FUNCTION void Statistics::add(Value value) {
  RunningStatistics<double, 1> single;
  Pack<double, 1> values[1] = {value};
  single.add(values);
  merge(single.total());
}

}  // namespace keel
