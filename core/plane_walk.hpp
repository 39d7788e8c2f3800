/// The order in which statistics read a strided grid: plane by plane, and within a plane point by point across the ends
/// of its rows. A host thread or a GPU warp reads one long stretch, so no two of them fetch the same cache line.
#pragma once

#include <keel/core/field_layout.hpp>
#include <keel/core/lane_range.hpp>
#include <keel/core/merging_reduce.hpp>
#include <keel/core/vote.hpp>

namespace keel::detail {

/// Points are numbered along a row, then across the rows of a plane, then across the planes.
struct PlaneWalk {
  /// No stretch passes the end of a row this long, and no batch two ends of rows of `long_row` points.
  static constexpr int endless_row = 1 << 30, long_row = 1024;
  /// Enough for exact quotients of the columns that a batch reaches.
  static constexpr int reciprocal_bits = 21;

  StridedAxis row{}, rows{};
  AxisList planes{};
  std::int64_t plane_points = 1, points = 0;
  /// A thread takes every `step`th point. That is `step_columns` along a row and `step_offset` in memory, and
  /// `row_gap` more where it passes the row's end.
  int step = 1, step_columns = 0;
  std::int64_t step_offset = 0, row_gap = 0;
  /// Whether the offsets within a batch fit an int, which halves a GPU's work on them.
  bool has_short_offsets = false;
  /// Whether rows are contiguous, apart, and at least as long as any pack.
  bool has_dense_rows = false;
  /// The row's length up to `endless_row` and up to `long_row`, and the reciprocal of the latter in fixed point.
  int row_length = 1, short_row = 1;
  unsigned row_reciprocal = 0;
};

PlaneWalk plan_planes(const AxisList& grid, int step);

/// Reads one thread's points of a stretch, in batches of `Packs` packs. The threads of a warp stay in step.
template <class Real, int Packs>
class StretchReader {
 public:
  using Values = Pack<Real, native_width<double>>;
  static constexpr int width = Values::width, batch = Packs * width;

  /// `points` comes from work that is `in_stretches`.
  KOKKOS_FORCEINLINE_FUNCTION StretchReader(const PlaneWalk& walk, const Real* field, const ItemRange& points)
      : walk_(walk),
        field_(field),
        lane_(int(points.begin % points.step)),
        next_plane_(points.begin - lane_),
        beyond_plane_(int(max<std::int64_t>(points.end - next_plane_, 0))) {}

  KOKKOS_FORCEINLINE_FUNCTION bool is_done() const { return in_plane_ <= 0 && beyond_plane_ == 0; }

  /// Returns how many values there were, possibly none. The rest of the batch is NaN.
  KOKKOS_FORCEINLINE_FUNCTION int read(Values (&values)[Packs]) {
    if (in_plane_ <= 0) enter_plane();
    const int left = in_plane_ - lane_, last_point = (batch - 1) * walk_.step;
    const int count = left > last_point ? batch : ceil_div(max(left, 0), walk_.step);
    const bool is_in_row = holds_for_all_in_step(count == batch && to_row_end_ > last_point);
    if (is_in_row && width > 1 && walk_.step_offset == 1) {
      KEEL_UNROLL
      for (int k = 0; k < Packs; ++k) values[k] = Values::load(next_ + k * width);
      advance(batch);
    } else if (is_in_row) {
      load(values, [&](int k) { return next_[k * walk_.step_offset]; });
      advance(batch);
    } else if (width > 1 && count % width == 0 && walk_.has_dense_rows) {
      KEEL_UNROLL
      for (int k = 0; k < Packs; ++k) values[k] = k * width < count ? read_across_rows() : quiet_nan<Real>;
    } else if (width == 1 && holds_for_all_in_step(count == batch && walk_.has_short_offsets)) {
      const unsigned column = max(walk_.short_row - to_row_end_, 0);
      const auto row_ends = [&](int k) {
        return int((column + k * walk_.step_columns) * walk_.row_reciprocal >> PlaneWalk::reciprocal_bits);
      };
      const auto offset = [&](int k) { return k * int(walk_.step_offset) + row_ends(k) * int(walk_.row_gap); };
      load(values, [&](int k) { return next_[offset(k)]; });
      next_ += offset(batch);
      to_row_end_ += row_ends(batch) * walk_.row_length - batch * walk_.step_columns;
    } else {
      load(values, [&](int k) {
        const Real value = k < count ? *next_ : quiet_nan<Real>;
        advance(1);
        return value;
      });
    }
    in_plane_ -= batch * walk_.step;
    return count;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void enter_plane() {
    const std::int64_t plane = next_plane_ / walk_.plane_points, first = next_plane_ - plane * walk_.plane_points;
    const std::int64_t row = (first + lane_) / walk_.row.extent, column = first + lane_ - row * walk_.row.extent;
    next_ = field_ + walk_.planes.offset_of(unsigned(plane)) + row * walk_.rows.stride + column * walk_.row.stride;
    to_row_end_ = int(min<std::int64_t>(walk_.row.extent - column, PlaneWalk::endless_row));
    in_plane_ = int(min<std::int64_t>(beyond_plane_, walk_.plane_points - first));
    next_plane_ += in_plane_;
    beyond_plane_ -= in_plane_;
  }

  /// One pack, whose last lanes may come from the next row.
  KOKKOS_FORCEINLINE_FUNCTION Values read_across_rows() {
    const int in_row = min(to_row_end_, +width);
    const Values lanes = select(lanes_in<Real, width>({0, in_row}), Values::load(next_),
                                Values::load(next_ + (in_row < width ? walk_.row_gap : 0)));
    advance(width);
    return lanes;
  }

  /// The steps may pass the end of one row at most.
  KOKKOS_FORCEINLINE_FUNCTION void advance(int steps) {
    next_ += steps * walk_.step_offset;
    to_row_end_ -= steps * walk_.step_columns;
    if (to_row_end_ > 0) return;
    next_ += walk_.row_gap;
    to_row_end_ += walk_.row_length;
  }

  template <class ValueAt>
  KOKKOS_FORCEINLINE_FUNCTION static void load(Values (&values)[Packs], const ValueAt& value_at) {
    KEEL_UNROLL
    for (int k = 0; k < Packs; ++k) values[k] = Values::generate([&](int lane) { return value_at(k * width + lane); });
  }

  const PlaneWalk& walk_;
  const Real *field_, *next_ = nullptr;
  int lane_;
  /// The first point that is left after this plane's, and the points left for the whole warp.
  std::int64_t next_plane_;
  int beyond_plane_, in_plane_ = 0;
  int to_row_end_ = 0;
};

}  // namespace keel::detail
