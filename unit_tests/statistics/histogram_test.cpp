#include <keel/core/field_histogram.hpp>
#include <support/expect.hpp>

#include "samples.hpp"

namespace keel {
namespace {

using testing::DeviceField;
using testing::Exec;
using testing::throws_with;

/// The place in `Histogram::tallies`, by search.
std::size_t place_by_search(const Bins& bins, double value) {
  const std::vector<double>& edges = bins.edges();
  if (std::isnan(value)) return bins.count() + 2;
  if (value < edges.front() || value > edges.back()) return bins.count() + (value > edges.back());
  return std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin() - 1;
}

TEST(Histogram, CountsOutliersApartAndClosesTheLastBin) {
  const DeviceField<Kokkos::View<float*>> field({0, 0.5, 1, 3.5, 4, -1, 9, infinity<double>, quiet_nan<double>}, 9);
  Histogram histogram = field_histogram(Exec(), field.view, Bins::linear(4, 0, 4)).at(0);
  EXPECT_EQ(histogram.counts(), (std::vector<std::int64_t>{2, 1, 0, 2}));
  histogram.merge(histogram);
  EXPECT_EQ((std::array{histogram.below().count, histogram.above().count, histogram.nan().count}),
            (std::array<std::int64_t, 3>{2, 4, 2}));
  EXPECT_EQ(Bins::logarithmic(3, 1, 1000).edges(), (std::vector<double>{1, 10, 100, 1000}));
}

TEST(Histogram, ValuesOnAndBesideEveryEdgeFallWhereTheEdgesSay) {
  const double huge = std::numeric_limits<double>::max();
  std::mt19937_64 random(1);
  for (const Bins& bins : {Bins::linear(1, 0, 1), Bins::linear(100, -0.3, 0.7), Bins::linear(20'000, -1e-3, 7),
                           Bins::linear(50, 1e9, 1e9 + 1e-5), Bins::linear(7, -huge, huge), Bins::linear(9, 0, 1e-320),
                           Bins::logarithmic(600, 1e-300, 1e300), Bins::logarithmic(33, 0.999, 1.001),
                           Bins::logarithmic(10, 1e-322, 1e-300), Bins::logarithmic(20, 1e9, 1e9 + 1)}) {
    std::vector<double> values;
    for (int k = 0; k <= bins.count(); ++k) {
      const double edge = bins.edges()[k], next = bins.edges()[std::min(k + 1, bins.count())];
      const double share = std::ldexp(double(random() >> 11), -53 - int(random() % 50));
      values.insert(values.end(), {edge, std::nextafter(edge, huge), std::nextafter(edge, -huge),
                                   std::lerp(edge, next, share), std::lerp(next, edge, share)});
    }
    std::vector<std::int64_t> expected(bins.count() + Histogram::outlier_kinds);
    for (const double value : values) ++expected[place_by_search(bins, value)];
    const DeviceField<Kokkos::View<double*>> field(values, values.size());
    const Histogram histogram = field_histogram(Exec(), field.view, bins).at(0);
    EXPECT_TRUE(std::ranges::equal(histogram.tallies(), expected, {}, &Tally::count)) << bins.edges().back();
  }
}

TEST(Histogram, WeightsOfAnotherLayoutAreSummedExactlyForEachComponent) {
  constexpr int nx = 150, ny = 211;
  std::mt19937_64 random(2);
  const auto values = testing::scattered_values(random, 2 * nx * ny, -3, 3);
  auto weights = testing::scattered_values(random, nx * ny, -20, 20);
  weights[nx + 1] = -infinity<double>;
  weights[2 * nx + 5] = quiet_nan<double>;
  const DeviceField<Kokkos::View<double***, Kokkos::LayoutRight>> field(values, 2, nx, ny);
  const DeviceField<Kokkos::View<double**, Kokkos::LayoutLeft>> factors(weights, nx, ny);
  const std::vector bins{Bins::linear(16, -2, 2), Bins::logarithmic(16, 0.1, 5)};
  FieldHistogram histogram(Exec(), field.view, factors.view, bins, {.outer_axes = 1, .ghosts = {1}});
  histogram(Exec(), field.view, factors.view);
  const std::span<Histogram> results = histogram(Exec(), field.view, factors.view);
  for (int component = 0; component < 2; ++component) {
    std::vector<Tally> expected(16 + Histogram::outlier_kinds);
    for (int i = 1; i < nx - 1; ++i) {
      for (int j = 1; j < ny - 1; ++j) {
        Tally& tally = expected[place_by_search(bins[component], values[(component * nx + i) * ny + j])];
        ++tally.count;
        tally.weight += weights[i + nx * j];
      }
    }
    const auto content = [](const Tally& tally) { return std::pair(tally.count, testing::bits(tally.weight.value())); };
    EXPECT_TRUE(std::ranges::equal(results[component].tallies(), expected, {}, content, content));
  }
}

/// The bins fit a GPU team's scratch memory many times, once, and not at all.
TEST(Histogram, ManyLargeWeightsInOneBinLoseNoCarry) {
  constexpr std::int64_t count = 3'000'001;
  const Kokkos::View<double*> field("test::field", count), weights("test::weights", count);
  for (const int bins : {3, 1000, 5000}) {
    for (const double weight : {0x1p23 - 0x1p-25, 0x1p-30 - 0x1p23, -0.1}) {
      Kokkos::deep_copy(weights, weight);
      FieldHistogram histogram(Exec(), field, weights, {Bins::linear(bins, 0, 1)});
      const Tally& first = histogram(Exec(), field, weights)[0][0];
      EXPECT_EQ(first.count, count);
      EXPECT_EQ(first.weight.value(), count * weight) << bins << " bins";
    }
  }
}

TEST(Histogram, RefusesBinsAndWeightsThatDoNotFit) {
  EXPECT_TRUE(throws_with("bins, not 0", [] { Bins::linear(0, 0, 1); }));
  EXPECT_TRUE(throws_with("finite and rise", [] { Bins::linear(3, 1, 1); }));
  EXPECT_TRUE(throws_with("must be positive", [] { Bins::logarithmic(3, 0, 1); }));
  EXPECT_TRUE(throws_with("would not differ", [] { Bins::linear(100, 1, 1 + 1e-15); }));
  EXPECT_TRUE(
      throws_with("different bins", [] { Histogram(Bins::linear(2, 0, 1)).merge(Histogram(Bins::linear(2, 0, 2))); }));
  const Kokkos::View<double**> field("test::field", 4, 5), weights("test::weights", 5, 4);
  FieldHistogram histogram(Exec(), field, weights, {Bins::linear(2, 0, 1)});
  EXPECT_TRUE(throws_with("weights of 5x4 do not fit a field of 4x5", [&] { histogram(Exec(), field, weights); }));
  EXPECT_TRUE(throws_with("the set-up had weights", [&] { histogram(Exec(), field); }));
}

}  // namespace
}  // namespace keel
