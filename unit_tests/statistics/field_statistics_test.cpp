#include <keel/core/field_summaries.hpp>
#include <numeric>
#include <support/expect.hpp>

#include "samples.hpp"

namespace keel {
namespace {

using testing::DeviceField;
using testing::Exec;
using testing::text;
using testing::throws_with;

constexpr int strided_rank = 5;
using Extents = std::array<std::int64_t, strided_rank>;

/// Gives the axes random strides with gaps, and compares each result with a loop over its points.
template <class Real>
void check_strided_field(std::mt19937_64& random, const Extents& extents, const FieldAxes& axes, int order_kind) {
  std::array<int, strided_rank> order{0, 1, 2, 3, 4};
  if (order_kind == 1) std::ranges::reverse(order);
  if (order_kind == 2) std::ranges::shuffle(order, random);
  Kokkos::LayoutStride layout;
  std::int64_t span = order_kind == 2 ? 1 + random() % 2 : 1;
  for (const int k : order) {
    layout.dimension[k] = extents[k];
    layout.stride[k] = span;
    span *= std::max<std::int64_t>(extents[k], 1) + (order_kind == 2 && random() % 3 == 0);
  }
  auto values = testing::scattered_values(random, span, -30, 30);
  for (double& value : values) value = random() % 500 == 0 ? quiet_nan<double> : Real(value);
  const DeviceField<Kokkos::View<Real*****, Kokkos::LayoutStride>> field(values, layout);
  const std::vector<Statistics> results = field_statistics(Exec(), field.view, axes);

  std::vector<Statistics> expected(results.size());
  for (std::size_t flat = 0; flat < field.view.size(); ++flat) {
    std::int64_t rest = flat, offset = 0, result = 0, results_within = 1;
    bool is_inside = true;
    for (int k = strided_rank - 1; k >= 0; rest /= extents[k--]) {
      const std::int64_t index = rest % extents[k];
      offset += index * layout.stride[k];
      if (k < axes.outer_axes || k >= strided_rank - axes.trailing_axes) {
        result += index * results_within;
        results_within *= extents[k];
      } else if (!axes.ghosts.empty()) {
        const int ghost = axes.ghosts[axes.ghosts.size() == 1 ? 0 : k - axes.outer_axes];
        is_inside = is_inside && index >= ghost && index < extents[k] - ghost;
      }
    }
    if (is_inside) expected.at(result).add(values[offset]);
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    ASSERT_EQ(text(results[k]), text(expected[k]))
        << join(extents, "x") << ", order " << order_kind << ", result " << k;
  }
}

TEST(FieldStatistics, UsualShapesInEveryLayoutMatchALoop) {
  std::mt19937_64 random(1);
  for (int order = 0; order < 3; ++order) {
    check_strided_field<double>(random, {2, 3, 20, 21, 37}, {.outer_axes = 2, .ghosts = {2}}, order);
    check_strided_field<float>(random, {1, 3, 3, 70, 1100}, {.outer_axes = 2, .ghosts = {0, 1, 3}}, order);
    check_strided_field<float>(random, {1, 1, 1, 1, 300'007}, {}, order);
    check_strided_field<double>(random, {1, 40, 41, 42, 3}, {.ghosts = {0, 1, 1, 1}, .trailing_axes = 1}, order);
    check_strided_field<double>(random, {7, 9, 8, 11, 10}, {.ghosts = {1}}, order);
    check_strided_field<float>(random, {30, 40, 1, 2, 3}, {.outer_axes = 2}, order);
  }
}

TEST(FieldSummaries, HaveTheBitsOfThoseOnTheHost) {
  std::mt19937_64 random(3);
  for (const int results : {2, 20'000}) {
    auto values = testing::scattered_values(random, 37 * results, -300, 300);
    values[3] = infinity<double>;
    values[40] = quiet_nan<double>;
    const DeviceField<Kokkos::View<double**, Kokkos::LayoutRight>> field(values, results, 37);
    const FieldSummaries summaries(Exec(), field.view, {.outer_axes = 1});
    for (const NonFinite non_finite : {NonFinite::propagate, NonFinite::skip}) {
      const std::span<Summary> found = summaries(Exec(), field.view, non_finite);
      for (int k = 0; k < results; ++k) {
        Statistics expected;
        for (const double value : std::span(values).subspan(37 * k, 37)) expected.add(value);
        ASSERT_EQ(text(found[k]), text(expected.summary(non_finite))) << k;
      }
    }
  }
}

TEST(FieldStatistics, RandomShapesMatchALoop) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 150; ++trial) {
    FieldAxes axes{.outer_axes = int(random() % 3), .trailing_axes = int(random() % 2)};
    Extents extents{};
    for (auto& extent : extents) extent = trial % 20 == 0 ? random() % 3 : 1 + random() % 5;
    extents[2 + random() % 2] += random() % 70;
    for (int k = axes.outer_axes; k < strided_rank - axes.trailing_axes; ++k) {
      axes.ghosts.push_back(extents[k] > 2 || trial % 10 == 0 ? int(random() % 2 * (extents[k] != 1)) : 0);
    }
    (trial % 2 ? check_strided_field<float> : check_strided_field<double>)(random, extents, axes, trial % 3);
  }
}

TEST(FieldStatistics, TakesSubviewsAndScalars) {
  std::vector<double> values(60);
  std::iota(values.begin(), values.end(), 0);
  const DeviceField<Kokkos::View<double***, Kokkos::LayoutRight>> field(values, 3, 4, 5);
  const auto column = Kokkos::subview(field.view, Kokkos::ALL, 1, 2);
  EXPECT_EQ(text(field_statistics(Exec(), column).at(0)), text(testing::statistics_of({7, 27, 47})));
  EXPECT_EQ(field_statistics(Exec(), Kokkos::subview(field.view, 2, 3, 4)).at(0).summary().mean, 59);
}

TEST(FieldStatistics, LeavesResultsOnTheDeviceAndServesOtherGrids) {
  const Exec exec;
  const DeviceField<Kokkos::View<double**, Kokkos::LayoutRight>> narrow({1, 2, 3, 4}, 2, 2),
      wide({1, 2, 3, 4, 5, 6}, 2, 3);
  const FieldStatistics statistics(exec, narrow.view, {.outer_axes = 1});
  const Kokkos::View<Statistics*> on_device("test::results", 2);
  statistics(exec, wide.view, on_device);
  const auto results = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), on_device);
  EXPECT_EQ(results(1).summary().mean, 5);
  EXPECT_EQ(statistics(exec, narrow.view)[1].summary().mean, 3.5);
}

/// A stride of 0 gives more than 2^31 points without the memory.
TEST(FieldStatistics, CountsBeyondThirtyTwoBits) {
  if (!is_gpu<Exec>) GTEST_SKIP() << "this takes a host several seconds";
  std::vector<double> row(1 << 16);
  std::iota(row.begin(), row.end(), 0);
  const DeviceField<Kokkos::View<float**, Kokkos::LayoutStride>> field(row,
                                                                       Kokkos::LayoutStride(70'000, 0, 1 << 16, 1));
  const Summary summary = field_statistics(Exec(), field.view).at(0).summary();
  EXPECT_EQ(summary.count, std::int64_t{70'000} << 16);
  EXPECT_EQ(summary.mean, 32767.5);
  EXPECT_EQ(summary.variance, (0x1p32 - 1) / 12);
}

TEST(FieldStatistics, RefusesAxesThatDoNotFit) {
  const Exec exec;
  const Kokkos::View<double***> field("test::field", 3, 8, 5), other("test::other", 4, 8, 5);
  const auto refuses = [&](const std::string& words, const FieldAxes& axes) {
    return throws_with(words, [&] { field_statistics(exec, field, axes); });
  };
  EXPECT_TRUE(refuses("3 axes cannot have 4 outer", {.outer_axes = 4}));
  EXPECT_TRUE(refuses("3 ghost widths for a grid of 2 axes", {.outer_axes = 1, .ghosts = {1, 1, 1}}));
  EXPECT_TRUE(refuses("axis 2 has 5 entries and cannot have 3 ghost", {.outer_axes = 1, .ghosts = {3}}));
  EXPECT_TRUE(refuses("cannot have -1 ghost", {.ghosts = {-1}}));
  const FieldStatistics statistics(exec, field, {.outer_axes = 1});
  EXPECT_TRUE(throws_with("gives 4 results, but the set-up was for 3", [&] { statistics(exec, other); }));
  const Kokkos::View<Statistics*> too_few("test::results", 2);
  EXPECT_TRUE(throws_with("3 contiguous results are needed, not 2", [&] { statistics(exec, field, too_few); }));
}

}  // namespace
}  // namespace keel
