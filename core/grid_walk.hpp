/// The order in which reductions visit a strided grid: in runs of evenly spaced points, one run for a thread at a time.
///
/// A host thread's run is a stretch of a row. On a GPU neighbouring threads must read neighbouring points, so a run
/// goes across rows, and all of its loads are in flight together.
#pragma once

#include <keel/core/field_layout.hpp>
#include <keel/core/merging_reduce.hpp>

namespace keel::detail {

struct GridWalk {
  /// Where runs start. Axis 0 is across runs and axis 1 along them; there are at least three.
  AxisList starts{};
  std::int64_t runs = 0;
  /// The offset between the points of a run.
  std::int64_t step = 0;
  /// Runs lie in lines of `line_length` points, `spread` points apart. Run (i, j) starts at point
  /// i * across + j * along of its line, so the last runs of a line may be short.
  std::int64_t line_length = 0;
  int spread = 1, across = 0, along = 0;
};

/// Runs of up to `run_length` points. A second grid of the same extents is walked in step with the first, if its
/// plan has the first as `leader` and the first's plan has it as `follower`.
GridWalk plan_walk(const AxisList& grid, int run_length, bool for_gpu, const AxisList& leader,
                   const AxisList& follower);

inline GridWalk plan_walk(const AxisList& grid, int run_length, bool for_gpu) {
  return plan_walk(grid, run_length, for_gpu, grid, grid);
}

/// Goes through some of a walk's runs, dividing only at the start and where a fourth axis moves.
template <int RunLength>
class RunCursor {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RunCursor(const GridWalk& walk, const ItemRange& runs) : walk_(walk), runs_(runs) {
    if (is_done()) return;
    seek();
    if (runs_.begin + runs_.step >= runs_.end) return;
    if (split(runs_.step, jump_) != 0) jump_[2] = extent(2);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_done() const { return runs_.begin >= runs_.end; }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset() const {
    return block_ + at_[0] * walk_.starts[0].stride + at_[1] * walk_.starts[1].stride + at_[2] * walk_.starts[2].stride;
  }

  /// The points in this run, possibly none.
  KOKKOS_FORCEINLINE_FUNCTION int count() const {
    const std::int64_t left = walk_.line_length - at_[0] * walk_.across - std::int64_t(at_[1]) * walk_.along;
    if (left > (RunLength - 1) * walk_.spread) return RunLength;
    return walk_.spread == 1 ? int(left) : ceil_div(max(int(left), 0), walk_.spread);
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance() {
    runs_.begin += runs_.step;
    at_[0] += jump_[0];
    at_[1] += jump_[1];
    at_[2] += jump_[2];
    KEEL_UNROLL
    for (int k = 0; k < 2; ++k) {
      if (at_[k] < extent(k)) continue;
      at_[k] -= extent(k);
      ++at_[k + 1];
    }
    if (at_[2] >= extent(2) && !is_done()) seek();
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION unsigned extent(int axis) const { return unsigned(walk_.starts[axis].extent); }

  /// Writes `index` as digits along the first three axes, and returns what is left for the others.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t split(std::uint64_t index, unsigned (&digits)[3]) const {
    KEEL_UNROLL
    for (int k = 0; k < 3; ++k) {
      const std::uint64_t rest = index / extent(k);
      digits[k] = unsigned(index - rest * extent(k));
      index = rest;
    }
    return std::int64_t(index);
  }

  KOKKOS_FORCEINLINE_FUNCTION void seek() { block_ = walk_.starts.offset_of(split(runs_.begin, at_), 3); }

  const GridWalk& walk_;
  ItemRange runs_;
  unsigned at_[3] = {}, jump_[3] = {};
  std::int64_t block_ = 0;
};

}  // namespace keel::detail
