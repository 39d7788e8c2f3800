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
  /// Below 2^31, because a GPU divides 64-bit numbers slowly.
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

template <class Exec>
ReductionWork work_of(const GridWalk& walk, int runs_per_call) {
  return {.items = walk.runs, .items_per_call = runs_per_call, .items_per_thread = is_gpu<Exec> ? 1 : 8};
}

/// Goes through some of a walk's runs, dividing only at the start and where a fourth axis moves.
template <int RunLength>
class RunCursor {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RunCursor(const GridWalk& walk, const ItemRange& runs) : walk_(walk) {
    if (runs.begin >= runs.end) return;
    left_ = int(ceil_div(unsigned(runs.end - runs.begin), unsigned(runs.step)));
    split(unsigned(runs.begin), at_);
    if (left_ > 1) split(unsigned(runs.step), jump_);
    block_ = walk_.starts.offset_of(at_[3], 3);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_done() const { return left_ == 0; }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset() const {
    return block_ + at_[0] * walk_.starts[0].stride + at_[1] * walk_.starts[1].stride + at_[2] * walk_.starts[2].stride;
  }

  /// The points in this run, possibly none.
  KOKKOS_FORCEINLINE_FUNCTION int count() const {
    const std::int64_t left = walk_.line_length - at_[0] * walk_.across - std::int64_t(at_[1]) * walk_.along;
    if (left > (RunLength - 1) * walk_.spread) return RunLength;
    return walk_.spread == 1 ? int(left) : int(ceil_div<unsigned>(max(int(left), 0), walk_.spread));
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance() {
    --left_;
    bool carry = false;
    KEEL_UNROLL
    for (int k = 0; k < 3; ++k) {
      at_[k] += jump_[k] + carry;
      carry = at_[k] >= extent(k);
      if (carry) at_[k] -= extent(k);
    }
    if (walk_.starts.count > 3 && jump_[3] + carry > 0) block_ = walk_.starts.offset_of(at_[3] += jump_[3] + carry, 3);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION unsigned extent(int axis) const { return unsigned(walk_.starts[axis].extent); }

  /// Writes `index` as digits along the first three axes, and one for all the others.
  KOKKOS_FORCEINLINE_FUNCTION void split(unsigned index, unsigned (&digits)[4]) const {
    KEEL_UNROLL
    for (int k = 0; k < 3; ++k) {
      const unsigned rest = index / extent(k);
      digits[k] = index - rest * extent(k);
      index = rest;
    }
    digits[3] = index;
  }

  const GridWalk& walk_;
  int left_ = 0;
  unsigned at_[4] = {}, jump_[4] = {};
  std::int64_t block_ = 0;
};

}  // namespace keel::detail
