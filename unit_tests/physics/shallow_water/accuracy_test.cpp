// Exact solutions, from Delestre et al. (2013). Each test prints its errors; docs/shallow_water.md quotes them.
#include <cstdio>
#include <numbers>

#include "basin.hpp"
#include "support/reference.hpp"

namespace keel::shallow_water::testing {
namespace {

using keel::testing::CsvTable;

CsvTable reference(const std::string& name) {
  return CsvTable(keel::testing::test_file("physics/shallow_water/data/" + name + ".csv"));
}

/// Prints the errors on grids that double, and returns the order from the first to the last.
double observed_order(const std::string& name, const std::vector<double>& errors) {
  const double order = std::log2(errors.front() / errors.back()) / double(errors.size() - 1);
  std::printf("%-28s errors %s, order %.2f\n", name.c_str(), join(errors, " ").c_str(), order);
  return order;
}

/// Means over blocks of `across` x `down` cells of a grid that is `columns` wide.
std::vector<double> coarsened(const std::vector<double>& fine, std::size_t columns, std::size_t across,
                              std::size_t down) {
  std::vector<double> coarse(fine.size() / (across * down));
  for (std::size_t k = 0; k < fine.size(); ++k) {
    coarse[k / columns / down * (columns / across) + k % columns / across] += fine[k] / double(across * down);
  }
  return coarse;
}

template <class Real>
std::vector<double> dam_break_errors(const std::string& name, Method method, double altitude = 0) {
  const double downstream = name == "stoker" ? 0.001 : 0;
  const std::vector<double> exact = reference(name).numbers("h_cell_mean");
  std::vector<double> errors;
  for (const int cells : {128, 256, 512}) {
    Trial<Real> trial({.nx = cells,
                       .ny = 1,
                       .length_x = 10,
                       .length_y = 1,
                       .bed = [=](double, double) { return altitude; },
                       .depth = [=](double x, double) { return x < 5 ? 0.005 : downstream; },
                       .settings = {.method = method}});
    errors.push_back(relative_l1(trial.to(6).h(), coarsened(exact, 512, 512 / cells, 1)));
  }
  return errors;
}

// A shock or a dry front limits any scheme to first order, and a first-order scheme to somewhat less.
TEST(Accuracy, DamBreaks) {
  for (const std::string name : {"stoker", "ritter"}) {
    for (const Method method : all_methods) {
      const std::vector<double> errors = dam_break_errors<double>(name, method);
      EXPECT_GT(observed_order(name + " " + name_of(method), errors), method == Method::kp07 ? 0.9 : 0.6);
      EXPECT_LT(errors.back(), method == Method::kp07 ? 2e-3 : 1.2e-2);
    }
  }
}

TEST(Accuracy, SinglePrecisionAt3000MetresMatchesDoubleAtSeaLevel) {
  for (const std::string name : {"stoker", "ritter"}) {
    EXPECT_NEAR(dam_break_errors<float>(name, Method::kp07, 3000).back(),
                dam_break_errors<double>(name, Method::kp07).back(), 1e-5);
  }
}

double bump(double x, double /*y*/) { return std::max(0.0, 0.2 - 0.05 * (x - 10) * (x - 10)); }

TEST(Accuracy, LakeAtRest) {
  for (const auto& [column, level] : {std::pair{"h_immersed", 0.5}, std::pair{"h_emerged", 0.1}}) {
    for (const Method method : all_methods) {
      Trial trial({.nx = 500,
                   .ny = 1,
                   .length_x = 25,
                   .length_y = 1,
                   .bed = bump,
                   .level = [height = level](double, double) { return height; },
                   .settings = {.method = method}});
      const double depth_error = largest_difference(trial.to(20).h(), reference("lake_at_rest").numbers(column));
      const double discharge = largest_difference(trial.hu(), trial.sample(zero));
      std::printf("lake %s %s: depth error %g, discharge %g\n", column, name_of(method).c_str(), depth_error,
                  discharge);
      EXPECT_LT(depth_error, 1e-14);
      EXPECT_LT(discharge, 1e-14);
    }
  }
}

TEST(Accuracy, SteadyFlowOverABumpWithAShock) {
  const CsvTable exact = reference("bump_shock");
  std::vector<double> errors;
  for (const int cells : {125, 250, 500}) {
    Basin basin{
        .nx = cells, .ny = 1, .length_x = 25, .length_y = 1, .bed = bump, .level = [](double, double) { return 0.33; }};
    basin.settings.west() = Edge::inflow(0.18);
    basin.settings.east() = Edge::level(0.33);
    Trial trial(basin);
    const std::vector<double> h = trial.to(200).h();
    // Point values do not say where in its cell the shock stands, so the order is measured away from it.
    std::vector<double> smooth = h, smooth_exact = coarsened(exact.numbers("h"), 500, 500 / cells, 1);
    for (auto* values : {&smooth, &smooth_exact}) std::fill_n(values->begin() + cells * 56 / 125, cells * 5 / 125, 0);
    errors.push_back(relative_l1(smooth, smooth_exact));
    if (cells < 500) continue;
    std::printf("bump kp07 with the shock: error %g\n", relative_l1(h, exact.numbers("h")));
    EXPECT_LT(relative_l1(h, exact.numbers("h")), 1e-3);
    EXPECT_LT(relative_l1(trial.hu(), exact.numbers("hu")), 2e-3);
    EXPECT_NEAR(h.front(), exact.number("h", 0), 2e-4);
    const auto shock = std::find_if(h.begin() + 220, h.end(), [](double depth) { return depth > 0.17; });
    EXPECT_NEAR(double(shock - h.begin()) * 0.05, 11.665618384315364, 0.05);
  }
  EXPECT_GT(observed_order("bump kp07", errors), 0.9);
}

struct Paraboloid {
  bool is_radial;

  double frequency() const { return std::sqrt((is_radial ? 0.8 : 0.2) * 9.81); }
  double time(double periods) const { return periods * 2 * std::numbers::pi / frequency(); }

  Profile2D depth(double periods) const {
    const double cosine = std::cos(frequency() * time(periods)), sine = std::sin(frequency() * time(periods));
    const double amplitude = 0.36 / 1.64, k = std::sqrt(1 - amplitude * amplitude) / (1 - amplitude * cosine);
    if (is_radial) return [=](double x, double y) { return std::max(0.0, 0.1 * k * (1 - k * radius2(x, y))); };
    return [=](double x, double y) { return std::max(0.0, 0.1 * (1 - radius2(x - 0.5 * cosine, y - 0.5 * sine))); };
  }

  Basin basin(int cells) const {
    return {.nx = cells,
            .ny = cells,
            .length_x = 4,
            .length_y = 4,
            .bed = [](double x, double y) { return 0.1 * (radius2(x, y) - 1); },
            .depth = depth(0),
            .v = [speed = is_radial ? 0 : 0.5 * frequency()](double, double) { return speed; }};
  }

  static double radius2(double x, double y) { return (x - 2) * (x - 2) + (y - 2) * (y - 2); }
};

TEST(Accuracy, ThackersParaboloid) {
  for (const std::string name : {"thacker_radial", "thacker_planar"}) {
    const Paraboloid exact{name == "thacker_radial"};
    const std::vector<double> table = reference(name).numbers("h");
    Trial coarse(exact.basin(50));
    for (int quarter = 0; quarter < 3; ++quarter) {
      const std::vector<double> h(table.begin() + 2500 * quarter, table.begin() + 2500 * (quarter + 1));
      EXPECT_LT(largest_difference(coarse.sample(exact.depth(quarter / 4.0)), h), 1e-14);
      EXPECT_LT(relative_l1(coarse.to(exact.time(quarter / 4.0)).h(), h), 0.04);
    }
    std::vector<double> errors;
    for (const int cells : {50, 100, 200}) {
      Trial trial(exact.basin(cells));
      errors.push_back(relative_l1(trial.to(exact.time(0.5)).h(), trial.sample(exact.depth(0.5))));
    }
    EXPECT_GT(observed_order(name + " kp07", errors), 1.4);
  }
}

TEST(Accuracy, SmoothFlowConvergesAtTheMethodsOrder) {
  const auto wave = [](double s) { return std::sin(2 * std::numbers::pi * s); };
  for (const Method method : all_methods) {
    std::vector<double> errors, coarser;
    for (const int cells : {32, 64, 128, 256}) {
      Trial trial({.nx = cells,
                   .ny = cells,
                   .length_x = 1,
                   .length_y = 1,
                   .bed = [&](double x, double y) { return 0.1 * wave(x) * wave(y + 0.25); },
                   .depth = [&](double x, double y) { return 1 + 0.1 * wave(x + y); },
                   .u = [&](double, double y) { return 0.3 + 0.2 * wave(y); },
                   .v = [&](double x, double) { return 0.2 * wave(x); },
                   .settings = {.method = method},
                   .decomposition = {.periodic = {true, true}}});
      const std::vector<double> h = trial.to(0.05).h();
      if (!coarser.empty()) errors.push_back(relative_l1(coarser, coarsened(h, cells, 2, 2)));
      coarser = h;
    }
    EXPECT_GT(observed_order("smooth " + name_of(method), errors), method == Method::kp07 ? 1.8 : 0.85);
  }
}

TEST(Accuracy, FrictionSettlesAtManningsVelocity) {
  constexpr double slope = 0.01, discharge = 0.5, manning = 0.03;
  Basin channel{.nx = 200,
                .ny = 1,
                .length_x = 400,
                .length_y = 10,
                .bed = [](double x, double) { return -slope * x; },
                .settings = {.manning = manning}};
  channel.settings.west() = Edge::inflow(discharge);
  channel.settings.east() = Edge::open();
  Trial trial(channel);
  const double normal_depth = std::pow(manning * discharge / std::sqrt(slope), 0.6);
  EXPECT_NEAR(trial.to(900).h()[100], normal_depth, 1e-3 * normal_depth);
  EXPECT_NEAR(trial.hu()[100], discharge, 1e-3 * discharge);
}

TEST(Accuracy, InverseCubeRootIsGoodToRounding) {
  for (double x = 1e-12; x < 1e12; x *= 1.37) {
    EXPECT_NEAR(inverse_cube_root(StrictPack<double>(x))[0] * std::cbrt(x), 1, 4 * epsilon<double>);
    EXPECT_NEAR(inverse_cube_root(StrictPack<float>(x))[0] * std::cbrt(x), 1, 4 * epsilon<float>);
  }
}

}  // namespace
}  // namespace keel::shallow_water::testing
