/// Shallow-water problems for tests, given as functions of position.
#pragma once

#include <gtest/gtest.h>

#include <keel/parallel/scatter_gather.hpp>
#include <keel/physics/shallow_water/solver.hpp>

namespace keel::shallow_water::testing {

using Profile2D = std::function<double(double x, double y)>;

inline double zero(double /*x*/, double /*y*/) { return 0; }

/// A seeded value in [0, 1) for each position, the same on every rank.
inline Profile2D noise(std::uint64_t seed) {
  return [seed](double x, double y) {
    std::uint64_t bits = (bit_cast<std::uint64_t>(x) ^ seed) * 0x9E3779B97F4A7C15U;
    for (int round = 0; round < 3; ++round)
      bits = (bits ^ (bits >> 29) ^ bit_cast<std::uint64_t>(y)) * 0xBF58476D1CE4E5B9U;
    return double(bits >> 11) * 0x1p-53;
  };
}

struct Basin {
  std::int64_t nx, ny;
  double length_x, length_y;
  Profile2D bed = zero;
  /// The water starts from `level` if that is set.
  Profile2D depth = zero, u = zero, v = zero, level{};
  Settings settings{};
  DecompositionOptions decomposition{};
};

template <class Real = double>
class Trial {
 public:
  explicit Trial(const Basin& basin, MPI_Comm comm = MPI_COMM_WORLD)
      : grid_(comm, {basin.ny, basin.nx}, basin.decomposition),
        settings_(with_cell_size(basin)),
        solver(exec, grid_, settings_, sample(basin.bed)) {
    if (basin.level) {
      solver.set_water(exec, {solver.depths_below(exec, sample(basin.level))});
      return;
    }
    const auto times_depth = [&](const Profile2D& speed) {
      return sample([&](double x, double y) { return basin.depth(x, y) * speed(x, y); });
    };
    solver.set_water(exec, {sample(basin.depth), times_depth(basin.u), times_depth(basin.v)});
  }

  Trial& to(double time) {
    solver.advance_to(exec, time);
    return *this;
  }

  Trial& steps(int count) {
    for (int step = 0; step < count; ++step) solver.step(exec);
    return *this;
  }

  /// The whole grid, on the root.
  std::vector<double> h() const { return whole(solver.h()); }
  std::vector<double> hu() const { return whole(solver.hu()); }
  std::vector<double> hv() const { return whole(solver.hv()); }

  Diagnostics diagnostics() const { return solver.diagnostics(exec); }

  /// A function's values at the centres of this rank's cells.
  std::vector<double> sample(const Profile2D& function) const {
    std::vector<double> values;
    const Box& tile = grid_.tile();
    for (auto j = tile.begin[y_axis]; j < tile.end[y_axis]; ++j) {
      for (auto i = tile.begin[x_axis]; i < tile.end[x_axis]; ++i) {
        values.push_back(function((double(i) + 0.5) * settings_.dx, (double(j) + 0.5) * settings_.dy));
      }
    }
    return values;
  }

 private:
  static Settings with_cell_size(const Basin& basin) {
    Settings settings = basin.settings;
    settings.dx = basin.length_x / double(basin.nx);
    settings.dy = basin.length_y / double(basin.ny);
    return settings;
  }

  std::vector<double> whole(const typename Solver<Real>::Field& field) const {
    const std::vector<Real> values = gather(exec, grid_, field, solver.ghosts());
    return {values.begin(), values.end()};
  }

  Decomposition grid_;
  Settings settings_;

 public:
  Kokkos::DefaultExecutionSpace exec{};
  Solver<Real> solver;
};

/// Steep random hills at 3,000 m with a few solid cells, half of them under moving water. The cells are 8 m x 16 m.
inline Basin rough_basin(std::int64_t nx, std::int64_t ny, std::uint64_t seed) {
  return {.nx = nx,
          .ny = ny,
          .length_x = 8.0 * double(nx),
          .length_y = 16.0 * double(ny),
          .bed =
              [seed](double x, double y) {
                return noise(seed)(x, y) < 0.03 ? quiet_nan<double> : 3000 + 8 * noise(seed + 1)(x, y);
              },
          .depth = [seed](double x, double y) { return std::max(0.0, 8 * noise(seed + 2)(x, y) - 4); },
          .u = [seed](double x, double y) { return 4 * noise(seed + 3)(x, y) - 2; },
          .v = [seed](double x, double y) { return 4 * noise(seed + 4)(x, y) - 2; }};
}

inline constexpr Method all_methods[] = {Method::kp07, Method::hll, Method::lax_friedrichs};

/// The sum of |value - exact| over the sum of |exact|.
inline double relative_l1(const std::vector<double>& values, const std::vector<double>& exact) {
  EXPECT_EQ(values.size(), exact.size());
  double error = 0, size = 0;
  for (std::size_t k = 0; k < exact.size(); ++k) {
    error += std::abs(values.at(k) - exact[k]);
    size += std::abs(exact[k]);
  }
  return error / size;
}

inline double largest_difference(const std::vector<double>& values, const std::vector<double>& exact) {
  EXPECT_EQ(values.size(), exact.size());
  double largest = 0;
  for (std::size_t k = 0; k < exact.size(); ++k) largest = std::max(largest, std::abs(values.at(k) - exact[k]));
  return largest;
}

}  // namespace keel::shallow_water::testing
