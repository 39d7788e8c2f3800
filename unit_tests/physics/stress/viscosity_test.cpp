#include <keel/physics/stress/stress_series.hpp>
#include <random>

#include "support/expect.hpp"

namespace keel::testing {
namespace {

/// An isotropic stress whose shear components have the variance 1 and the autocorrelation exp(-t / 0.1), on top of a
/// pressure that swings far more. With V / T = 30, the viscosity is 3.
StressSeries exponentially_correlated(int dimensions, int samples) {
  StressSeries series{.dimensions = dimensions, .dt = 0.005, .temperature = 2};
  std::mt19937_64 random(dimensions);
  std::normal_distribution<double> noise;
  const double memory = std::exp(-0.01 / 0.1);
  std::vector<double> state(dimensions * dimensions);
  for (double& value : state) value = noise(random);
  for (int sample = 0; sample < samples; ++sample) {
    for (double& value : state) value = memory * value + std::sqrt(1 - memory * memory) * noise(random);
    for (int c = 0; c < dimensions * dimensions; ++c) {
      const int a = c / dimensions, b = c % dimensions;
      series.stress.push_back((state[c] + state[b * dimensions + a]) / std::sqrt(2) +
                              (a == b ? 50 * std::sin(sample) - 9 : 0));
    }
    series.steps.push_back(100 + 2 * sample);
    series.volumes.push_back(60);
  }
  return series;
}

TEST(Viscosity, FindsAKnownIntegralWithinItsError) {
  for (const int dimensions : {2, 3, 4}) {
    const Viscosity found = green_kubo_viscosity(exponentially_correlated(dimensions, 200'000));
    EXPECT_TRUE(found.has_decayed);
    EXPECT_NEAR(found.autocorrelation[0], 30, 0.6);
    EXPECT_NEAR(found.value, 3, 3 * found.error);
    // For a Gaussian process the relative error is sqrt(4 t / duration) for each component.
    const double components = dimensions * (dimensions + 1) / 2.0 - 1;
    EXPECT_NEAR(found.error / (3 * std::sqrt(4 * found.integration_time / 2000 / components)), 1, 0.5);
  }
}

TEST(Viscosity, EndsWhereItIsTold) {
  const Viscosity found = green_kubo_viscosity(exponentially_correlated(3, 100'000), {.integration_time = 0.1});
  EXPECT_DOUBLE_EQ(found.integration_time, 0.1);
  EXPECT_FALSE(found.has_decayed);
  EXPECT_NEAR(found.value, 3 * (1 - std::exp(-1)), 3 * found.error);
}

TEST(Viscosity, RefusesWhatItCannotUse) {
  StressSeries series = exponentially_correlated(3, 100);
  EXPECT_TRUE(throws_with("more than a quarter", [&] { green_kubo_viscosity(series, {.integration_time = 0.3}); }));
  EXPECT_TRUE(throws_with("at least 16 samples", [] { green_kubo_viscosity(exponentially_correlated(3, 15)); }));
  series.stress[20] = std::nan("");
  EXPECT_TRUE(throws_with("step 104 is nan", [&] { green_kubo_viscosity(series); }));
  ++series.steps[50];
  EXPECT_TRUE(throws_with("go from 198 to 201", [&] { green_kubo_viscosity(series); }));
}

}  // namespace
}  // namespace keel::testing
