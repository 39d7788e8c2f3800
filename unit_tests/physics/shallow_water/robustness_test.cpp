// Properties that hold on any terrain.
#include <numeric>

#include "basin.hpp"
#include "support/expect.hpp"

namespace keel::shallow_water::testing {
namespace {

using keel::testing::throws_with;

template <class Real>
class Robustness : public ::testing::Test {};
using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Robustness, Precisions);

double total(const std::vector<double>& values) { return double(std::accumulate(values.begin(), values.end(), 0.0L)); }

template <class Real>
double energy_of(const Trial<Real>& trial, const Basin& basin) {
  const std::vector<double> h = trial.h(), hu = trial.hu(), hv = trial.hv(), bed = trial.sample(basin.bed);
  double energy = 0;
  for (std::size_t k = 0; k < h.size(); ++k) {
    if (h[k] > 0) energy += (hu[k] * hu[k] + hv[k] * hv[k]) / (2 * h[k]) + 9.81 * h[k] * (h[k] / 2 + bed[k] - 3000);
  }
  return energy;
}

template <class Real>
double fastest_deeper_than(double depth, const Trial<Real>& trial) {
  const std::vector<double> h = trial.h(), hu = trial.hu(), hv = trial.hv();
  double fastest = 0;
  for (std::size_t k = 0; k < h.size(); ++k) {
    if (h[k] > depth) fastest = std::max(fastest, std::hypot(hu[k], hv[k]) / h[k]);
  }
  return fastest;
}

TYPED_TEST(Robustness, RoughFloodsKeepTheirMassLoseEnergyAndStayPositive) {
  for (int seed = 0; seed < 12; ++seed) {
    Basin basin = rough_basin(29 + seed, 23, 100 * seed);
    basin.settings = {
        .method = all_methods[seed % 3], .manning = seed % 2 * 0.03, .theta = 1 + std::floor(seed / 3.0) / 3};
    basin.decomposition.periodic = {seed % 4 == 0, seed % 5 == 0};
    Trial<TypeParam> trial(basin);
    const double initial = total(trial.h());
    double energy = energy_of(trial, basin);
    for (int look = 0; look < 10; ++look) {
      const Diagnostics now = trial.steps(60).diagnostics();
      EXPECT_GE(now.min_depth, 0) << "seed " << seed;
      // Falling from the highest surface to the lowest bed, 12 m, gives 15 m/s; a dam break of 4 m gives 13 m/s.
      EXPECT_LT(fastest_deeper_than(0.01, trial), 30) << "seed " << seed;
      // The film that a draining cell leaves falls by the cell's step, up to 8 m, each time it thins by a factor e.
      EXPECT_LT(now.max_speed, std::sqrt(2 * 9.81 * 8 * std::log(4 / basin.settings.dry_depth))) << "seed " << seed;
      const double before = std::exchange(energy, energy_of(trial, basin));
      EXPECT_LT(energy, before) << "seed " << seed;
      EXPECT_NEAR(now.volume / (8 * 16), initial, 20 * epsilon<TypeParam> * initial) << "seed " << seed;
    }
  }
}

TYPED_TEST(Robustness, ALakeWithRoughDryShoresStaysAtRest) {
  for (const Method method : all_methods) {
    Basin basin = rough_basin(41, 37, 7);
    basin.level = [](double, double) { return 3005.123; };
    basin.settings.method = method;
    Trial<TypeParam> trial(basin);
    const std::vector<double> initial = trial.h();
    EXPECT_LT(largest_difference(trial.steps(500).h(), initial), 50 * epsilon<TypeParam>);
    EXPECT_LT(largest_difference(trial.hu(), trial.sample(zero)), 1000 * epsilon<TypeParam>);
  }
}

// The kernel treats x and y in quite different ways. The grid is longer than a strip and a team's rows.
TYPED_TEST(Robustness, SwappingTheAxesSwapsTheSolution) {
  constexpr int nx = 1051, ny = 7;
  for (const Method method : all_methods) {
    Basin wide = rough_basin(nx, ny, 3);
    wide.settings = {
        .method = method, .manning = 0.02, .edges = {Edge::open(), Edge::wall(), Edge::inflow(3), Edge::level(3006)}};
    const auto swapped = [](const Profile2D& f) { return [f](double x, double y) { return f(y, x); }; };
    Basin tall{
        ny, nx, wide.length_y, wide.length_x, swapped(wide.bed), swapped(wide.depth), swapped(wide.v), swapped(wide.u)};
    tall.settings = wide.settings;
    std::rotate(tall.settings.edges.begin(), tall.settings.edges.begin() + 2, tall.settings.edges.end());

    const std::vector<double> hu = Trial<TypeParam>(wide).steps(20).hu(), hv = Trial<TypeParam>(tall).steps(20).hv();
    for (int k = 0; k < nx * ny; ++k) ASSERT_EQ(hu[k], hv[k % nx * ny + k / nx]) << k;
  }
}

TYPED_TEST(Robustness, AFilmOnASteepSlopeFallsNoFasterThanAStone) {
  Trial<TypeParam> trial({.nx = 100,
                          .ny = 1,
                          .length_x = 5000,
                          .length_y = 50,
                          .bed = [](double x, double) { return 3000 - 0.5 * x; },
                          .depth = [](double x, double) { return x < 1000 ? 1e-3 : 0; }});
  const Diagnostics after = trial.to(20).diagnostics();
  EXPECT_NEAR(after.max_speed, 9.81 * 0.5 * 20, 5);
  EXPECT_NEAR(after.volume, 50, 100 * epsilon<TypeParam> * 50);
}

TEST(Special, APuddleInAPitComesToRest) {
  Trial trial({.nx = 3,
               .ny = 3,
               .length_x = 3,
               .length_y = 3,
               .bed = [](double x, double y) { return x == 1.5 && y == 1.5 ? 0 : 10; },
               .depth = [](double x, double y) { return x == 1.5 && y == 1.5 ? 1 : 0; },
               .u = [](double, double) { return 2; }});
  EXPECT_LT(trial.to(10).diagnostics().max_speed, 1e-12);
}

TEST(Special, AFilmTooThinToFlowIsNotPulledOffItsLedge) {
  Trial trial({.nx = 4,
               .ny = 1,
               .length_x = 400,
               .length_y = 100,
               .bed = [](double x, double) { return x < 200 ? 30 : 0; },
               .depth = [](double x, double) { return x < 100   ? 1.5e-6
                                                      : x < 200 ? 0.5e-6
                                                                : 1; }});
  EXPECT_LT(trial.to(1000).diagnostics().max_speed, 0.01);
}

TEST(Special, ADryGridJumpsToTheEndAndAnInflowFillsIt) {
  Basin basin{.nx = 40, .ny = 5, .length_x = 40, .length_y = 5};
  EXPECT_EQ(Trial(basin).to(100).solver.steps(), 1);
  basin.settings.west() = Edge::inflow(0.25);
  EXPECT_NEAR(Trial(basin).to(8).diagnostics().volume, 0.25 * 5 * 8, 0.01);
}

TEST(Special, WavesLeaveThroughOpenEdges) {
  Trial trial({.nx = 60,
               .ny = 60,
               .length_x = 60,
               .length_y = 60,
               .depth = [](double x, double y) { return std::hypot(x - 30, y - 30) < 5 ? 1.5 : 1; },
               .settings = {.edges = {Edge::open(), Edge::open(), Edge::open(), Edge::open()}}});
  const Diagnostics after = trial.to(60).diagnostics();
  EXPECT_LT(after.max_depth - after.min_depth, 2e-3);
}

TEST(Special, BadInputIsNamed) {
  const Basin basin{.nx = 8, .ny = 4, .length_x = 8, .length_y = 4};
  Trial trial(basin);
  const auto negative = trial.sample([](double x, double y) { return x == 5.5 && y == 2.5 ? -1 : 1; });
  EXPECT_TRUE(
      throws_with("the depth is -1 in column 5, row 2", [&] { trial.solver.set_water(trial.exec, {negative}); }));
  EXPECT_TRUE(throws_with("has 1 values for a tile of 32", [&] { trial.solver.set_water(trial.exec, {{1.0}}); }));
  EXPECT_TRUE(throws_with("cfl is 0.9", [] { Settings{.cfl = 0.9}.check(); }));
  EXPECT_TRUE(throws_with("inflow=DISCHARGE", [] { edge_named("inflow=much"); }));
  EXPECT_EQ(edge_named(name_of(Edge::level(0.1 + 0.2))).value, 0.1 + 0.2);
  const Decomposition huge(MPI_COMM_WORLD, {100'000'000, 100'000'000});
  EXPECT_TRUE(throws_with("memory", [&] { Solver<float>(trial.exec, huge, {}, {}); }));
}

TEST(Special, ANanStopsTheRunAndIsLocated) {
  Trial trial({.nx = 30, .ny = 20, .length_x = 30, .length_y = 20, .depth = [](double, double) { return 1; }});
  std::vector<double> depth(600, 1.0);
  depth[7 * 30 + 11] = quiet_nan<double>;
  tile_from_host(trial.exec, trial.solver.grid(), depth, trial.solver.h(), trial.solver.ghosts());
  EXPECT_TRUE(throws_with<NonFiniteError>("column 11, row 7", [&] { trial.to(5); }));
}

}  // namespace
}  // namespace keel::shallow_water::testing
