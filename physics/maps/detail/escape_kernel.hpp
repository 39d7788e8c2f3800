#pragma once

#include <keel/physics/maps/detail/repeat_detector.hpp>
#include <keel/physics/maps/systems.hpp>

namespace keel::maps::detail {

template <class System, class Real>
concept KnowsFinalEscape =
    requires(const System& system, Point<Real> point) { system.escape_is_final(point, typename Real::value_type{}); };

template <class System, class Real>
concept KnowsInterior =
    requires(const System& system, Point<Real> point) { system.never_escapes(point, typename Real::value_type{}); };

/// The counts of one pack of points. They are held as floating-point numbers, to share the orbits' masks.
template <class Real, class System>
struct EscapeCounter {
  using T = typename Real::value_type;
  using Mask = typename Real::Mask;

  /// Most points outside the set leave within the first few steps, and should pay for nothing else.
  static constexpr int opening_steps = 8;
  static constexpr int block = 12;

  System system;
  T radius;
  /// A state is inside where its squared modulus is less.
  T threshold;
  int last_count;

  /// A count may overshoot `last_count`, which it then stands for.
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Point<Real>& point) const {
    auto z = system.start(point);
    Real count = 0;
    Mask open = count == 0;
    KEEL_UNROLL
    for (int step = 0; step < opening_steps; ++step) {
      if (!test_and_step(point, z, count, open)) return count;
    }

    const int steps_left = max(last_count - opening_steps, 0);
    Mask stays = open & !open;
    if constexpr (KnowsInterior<System, Real>) stays = open & system.never_escapes(point, radius);
    stays = stays | leap(point, z, count, open & !stays, ceil_div(unsigned(steps_left), block));
    open = open & !stays;
    for (int step = 0; step < steps_left; ++step) {
      if (!test_and_step(point, z, count, open)) break;
    }
    return select(stays, Real(last_count), count);
  }

  template <class State>
  KOKKOS_FORCEINLINE_FUNCTION Mask is_inside(const State& z) const {
    Real squares = component(z, 0) * component(z, 0);
    KEEL_UNROLL
    for (int d = 1; d < dimension_of<State>; ++d) squares = squares + component(z, d) * component(z, d);
    return squares < threshold;
  }

  /// The counting rule itself, for the `open` lanes. Returns whether any of them is still inside.
  template <class State>
  KOKKOS_FORCEINLINE_FUNCTION bool test_and_step(const Point<Real>& point, State& z, Real& count, Mask& open) const {
    open = open & is_inside(z);
    if (!any(open)) return false;
    count = select(open, count + 1, count);
    z = system(z, point);
    return true;
  }

  /// Moves the `open` lanes on by whole blocks. A lane stays at the start of the block in which it escapes, for single
  /// steps to find the count. Returns the lanes that never do: they have outlasted all `blocks`, or repeated.
  template <class State>
  KOKKOS_FORCEINLINE_FUNCTION Mask leap(const Point<Real>& point, State& z, Real& count, Mask open,
                                        unsigned blocks) const {
    // Where no orbit can come back in, the test at the end of a block stands for all the others.
    constexpr bool tests_once = KnowsFinalEscape<System, Real>;
    if constexpr (tests_once) open = open & system.escape_is_final(point, radius);
    Mask repeated = open & !open;
    RepeatDetector<State, 4> detector(z);
    State ahead = z;
    for (unsigned done = 1; done <= blocks && any(open); ++done) {
      KEEL_UNROLL
      for (int step = 0; step < block; ++step) {
        if constexpr (!tests_once) open = open & is_inside(ahead);
        ahead = system(ahead, point);
      }
      if constexpr (tests_once) open = open & is_inside(ahead);
      z = select_state(open, ahead, z);
      count = select(open, count + block, count);
      repeated = repeated | (open & detector.repeats(ahead, done));
      open = open & !repeated;
    }
    return open | repeated;
  }
};

/// Orbits that run in step, in a warp or a pack, all wait for the slowest. They form a compact tile, since the counts
/// of near points are alike. The same threads go on to the tiles a multiple of `band_rows` further along y, which are
/// far enough away to even out the cost.
struct Tiling {
  int column_bits, row_bits;
  std::int64_t tiles_across, band_rows;

  KOKKOS_FORCEINLINE_FUNCTION int column_of(int point) const { return point & ((1 << column_bits) - 1); }
  KOKKOS_FORCEINLINE_FUNCTION int row_of(int point) const { return point >> column_bits; }
};

/// A tile is either `tile_threads` threads or one pack.
template <class Real, int tile_threads, class System, class Xs, class Ys, class Counts>
struct EscapeKernel {
  EscapeCounter<Real, System> counter;
  Tiling tiling;
  Xs xs;
  Ys ys;
  Counts counts;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t nx = xs.extent(0), ny = ys.extent(0), tile = std::uint64_t(item) / tile_threads;
    const int thread = int(std::uint64_t(item) % tile_threads);
    const std::int64_t left = ((tile % tiling.tiles_across) << tiling.column_bits) + tiling.column_of(thread);
    const std::int64_t first_top = ((tile / tiling.tiles_across) << tiling.row_bits) + tiling.row_of(thread);
    if (left >= nx) return;

    // Lanes beyond the grid repeat its last column or row.
    const auto column = [&](int lane) { return lane == 0 ? left : min(left + tiling.column_of(lane), nx - 1); };
    LaneTable<Real> x, y;
    for (int lane = 0; lane < Real::width; ++lane) x.set(lane, xs(column(lane)));
    for (std::int64_t top = first_top; top < ny; top += tiling.band_rows) {
      const auto row = [&](int lane) { return lane == 0 ? top : min(top + tiling.row_of(lane), ny - 1); };
      for (int lane = 0; lane < Real::width; ++lane) y.set(lane, ys(row(lane)));
      const LaneTable<Real> found(counter({x.packed(), y.packed()}));
      for (int lane = 0; lane < Real::width; ++lane) {
        counts(row(lane), column(lane)) = min(unsigned(found[lane]), unsigned(counter.last_count));
      }
    }
  }
};

}  // namespace keel::maps::detail
