/// Counts the steps until an orbit leaves a ball, for each point of a grid.
///
/// A system is a functor with these members, each a template on Real, a SIMD pack that never fuses. State is Real or a
/// Kokkos::Array of it, and results must depend on the arguments alone. The last two are optional.
///
///   State start(Point<Real> point)
///   State operator()(State state, Point<Real> point)
///   Mask escape_is_final(point, radius)    where no orbit comes back into the ball, so that tests can be put off
///   Mask never_escapes(point, radius)      where the orbit is known to stay
#pragma once

#include <algorithm>
#include <bit>
#include <keel/core/error.hpp>
#include <keel/physics/maps/detail/escape_kernel.hpp>
#include <keel/physics/maps/detail/launch.hpp>

namespace keel::maps {

/// The count is the first i below `limit` for which the i-th iterate fails sqrt(x x + y y) < `radius`, where the start
/// is the 0th. If none fails, it is limit - 1.
struct EscapeRule {
  double radius = 2.5;
  int limit = 256;
};

namespace detail {

/// The least number whose rounded square root reaches `radius`. Comparing squares with it needs no root.
template <class T>
T squared_threshold(T radius) {
  T threshold = radius * radius;
  while (threshold > 0 && std::sqrt(threshold) >= radius) threshold = std::nextafter(threshold, T(0));
  while (std::sqrt(threshold) < radius) threshold = std::nextafter(threshold, infinity<T>);
  return threshold;
}

/// Tiles of `points` points, four rows high where the grid allows.
template <class Exec>
Tiling tile_grid(std::int64_t nx, std::int64_t ny, unsigned points) {
  const auto bits_for = [](std::uint64_t count) { return int(std::bit_width(count - 1)); };
  const int point_bits = bits_for(points);
  const int row_bits = max(min(2, min(bits_for(ny), point_bits)), point_bits - bits_for(nx));
  const int column_bits = point_bits - row_bits;
  // A GPU starts threads more slowly than it finishes quick points, so a large grid gives each thread several.
  constexpr std::int64_t enough_threads = 1 << 20;
  const std::int64_t bands = is_gpu<Exec> ? std::clamp<std::int64_t>(nx * ny / enough_threads, 1, 6) : 1;
  return {column_bits, row_bits, ceil_div(nx, 1 << column_bits), ceil_div(ny, bands << row_bits) << row_bits};
}

}  // namespace detail

/// Sets counts(j, i) for the point (xs(i), ys(j)). The coordinates may be spaced in any way, and their type is the
/// precision of the orbits. Neither waits nor allocates. The counts are the same on every back end.
template <class Exec, class System, class Xs, class Ys, class Counts>
void escape_time(const Exec& exec, const System& system, const Xs& xs, const Ys& ys, EscapeRule rule,
                 const Counts& counts) {
  using T = typename Xs::non_const_value_type;
  using Count = typename Counts::value_type;
  static_assert(std::is_floating_point_v<T> && std::is_same_v<T, typename Ys::non_const_value_type>,
                "keel::maps::escape_time: the coordinates must both be float or both double");
  static_assert(int(Xs::rank) == 1 && int(Ys::rank) == 1 && int(Counts::rank) == 2 && std::is_integral_v<Count>,
                "keel::maps::escape_time: the coordinates need rank 1, and the counts are integers of rank 2");
  static_assert(detail::can_access<Exec, Xs, Ys, Counts>,
                "keel::maps::escape_time: the execution space cannot reach the Views");
  const std::int64_t nx = xs.extent(0), ny = ys.extent(0);
  if (counts.extent(0) != ys.extent(0) || counts.extent(1) != xs.extent(0)) {
    throw InputError("keel::maps::escape_time: the counts are ", counts.extent(0), 'x', counts.extent(1),
                     ", the grid needs ", ny, 'x', nx);
  }
  const auto radius = T(rule.radius);
  if (!(radius > 0 && radius < infinity<T>)) {
    throw InputError("keel::maps::escape_time: the radius is ", rule.radius, ", not a positive number");
  }
  constexpr int count_bits = std::min({std::numeric_limits<Count>::digits, std::numeric_limits<T>::digits, 31});
  constexpr std::int64_t largest_limit = std::int64_t{1} << count_bits;
  if (rule.limit < 1 || rule.limit > largest_limit) {
    throw InputError("keel::maps::escape_time: the limit is ", rule.limit, ", not 1 to ", largest_limit);
  }
  if (nx == 0 || ny == 0) return;

  using Real = detail::Orbits<Exec, T>;
  constexpr int tile_threads = is_gpu<Exec> ? 32 : 1;
  const detail::Tiling tiling = detail::tile_grid<Exec>(nx, ny, tile_threads * Real::width);
  const std::int64_t tiles = tiling.tiles_across * (tiling.band_rows >> tiling.row_bits);
  using Kernel =
      detail::EscapeKernel<Real, tile_threads, System, typename Xs::const_type, typename Ys::const_type, Counts>;
  Kokkos::parallel_for(
      "keel::maps::escape_time", detail::uneven_range(exec, tiles * tile_threads),
      Kernel{{system, radius, detail::squared_threshold(radius), rule.limit - 1}, tiling, xs, ys, counts});
}

}  // namespace keel::maps
