#include <algorithm>
#include <fstream>
#include <iterator>
#include <keel/core/field_statistics.hpp>
#include <support/reference.hpp>

#include "samples.hpp"

namespace keel {
namespace {

using testing::statistics_of;
using testing::text;

constexpr double inf = infinity<double>, nan = quiet_nan<double>;

/// Through the kernel, which must agree with the host's loop in every bit.
template <class Real = double>
Statistics through_kernel(const std::vector<double>& values) {
  const testing::DeviceField<Kokkos::View<Real*>> field(values, values.size());
  const Statistics result = field_statistics(testing::Exec(), field.view).at(0);
  EXPECT_EQ(text(result), text(statistics_of(values)));
  return result;
}

TEST(Statistics, NistSetsGiveTheExactResultsRoundedOnce) {
  const auto table_path = testing::external_file("statistics/exact_float64.csv");
  if (!std::filesystem::exists(table_path)) GTEST_SKIP() << table_path << " is absent";
  const testing::CsvTable table(table_path);
  ASSERT_EQ(table.rows(), 9U);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::ifstream file(testing::external_file("statistics/nist/" + table.text("name", row) + ".txt"));
    const std::vector<double> values{std::istream_iterator<double>(file), {}};
    const auto exact = [&](const char* column) { return table.number(column, row); };
    const Summary expected{std::int64_t(exact("n")),
                           0,
                           0,
                           exact("sum"),
                           exact("mean"),
                           exact("population_variance"),
                           exact("min"),
                           exact("max"),
                           exact("abs_min"),
                           exact("abs_max")};
    EXPECT_EQ(text(through_kernel(values).summary()), text(expected)) << table.text("name", row);
  }
}

/// The values are offset + k * spacing for whole numbers k, whose variance is known exactly.
TEST(Statistics, TinyNoiseOnALargeOffsetKeepsItsVarianceAtEveryScale) {
  std::mt19937_64 random(1);
  for (int exponent = -440; exponent <= 530; exponent += exponent > -60 && exponent < 60 ? 1 : 37) {
    const double spacing = std::ldexp(1e9, exponent) / 1e9 * 0x1p-23, offset = std::ldexp(1e9, exponent);
    std::vector<double> values(256);
    std::int64_t sum = 0, squares = 0;
    for (double& value : values) {
      const auto k = std::int64_t(random() % (exponent % 2 ? 3 : 16'384));
      value = offset + double(k) * spacing;
      sum += k;
      squares += k * k;
    }
    const double expected = double(256 * squares - sum * sum) / (256 * 256) * spacing * spacing;
    ASSERT_EQ(through_kernel(values).summary().variance, expected) << exponent;
  }
}

TEST(Statistics, AConstantIsItsOwnMeanAndHasNoVariance) {
  for (const double value : {0.1, -1e300, std::numeric_limits<double>::max(), 5e-324, 1e-200, 0.0}) {
    const Summary summary = through_kernel(std::vector(1001, value)).summary();
    EXPECT_EQ(summary.mean, value);
    EXPECT_EQ(summary.variance, 0);
  }
}

TEST(Statistics, SquaresBeyondTheRangeOfTheValuesAreFine) {
  EXPECT_EQ(through_kernel<float>({0x1p127, -0x1p127}).summary().variance, 0x1p254);
  EXPECT_EQ(through_kernel<float>({0x1p-149, -0x1p-149}).summary().variance, 0x1p-298);
  EXPECT_EQ(through_kernel<float>({0, 0, 0}).summary().variance, 0);
  EXPECT_EQ(through_kernel({0x1p550 + 0x1p500, 0x1p550 - 0x1p500}).summary().variance, 0x1p1000);
  EXPECT_EQ(through_kernel({1e300, -1e300}).summary().variance, inf);
}

TEST(Statistics, NonFiniteValuesAreCountedAndPropagateUnlessSkipped) {
  const Statistics with_nan = through_kernel({1, nan, -3, inf});
  EXPECT_EQ(text(with_nan.summary()), text(Summary{4, 1, 1, nan}));
  EXPECT_EQ(text(with_nan.summary(NonFinite::skip)), text(Summary{2, 1, 1, -2, -1, 4, -3, 1, 1, 3}));
  EXPECT_EQ(text(through_kernel({2, -inf}).summary()), text(Summary{2, 0, 1, -inf, -inf, nan, -inf, 2, 2, inf}));
  EXPECT_EQ(text(through_kernel({inf, -inf}).summary()), text(Summary{2, 0, 2, nan, nan, nan, -inf, inf, inf, inf}));

  const Statistics all_infinite = through_kernel<float>(std::vector(100, inf));
  EXPECT_EQ(text(all_infinite.summary()), text(Summary{100, 0, 100, inf, inf, nan, inf, inf, inf, inf}));
  EXPECT_EQ(text(all_infinite.summary(NonFinite::skip)), text(Summary{0, 0, 100}));
}

TEST(Statistics, NothingAndZerosOfEitherSignHaveDefinedResults) {
  EXPECT_EQ(text(through_kernel({}).summary()), text(Summary{0, 0, 0, 0, nan, nan, nan, nan, nan, nan}));
  EXPECT_EQ(text(through_kernel({-0.0, 0.0}).summary()), text(Summary{2, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(text(through_kernel({0.0, -0.0})), text(through_kernel({-0.0, -0.0})));
}

TEST(Statistics, AgreeWithTwoPassesInLongDouble) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const int highest = int(random() % 900) - 450;
    const auto values = testing::scattered_values(random, 2 + random() % 300, highest - int(random() % 200), highest);
    long double sum = 0, squares = 0;
    for (const double value : values) sum += value;
    const long double mean = sum / values.size();
    for (const double value : values) squares += (value - mean) * (value - mean);
    const Summary summary = statistics_of(values).summary();
    EXPECT_NEAR(summary.mean, double(mean), 2e-16 * summary.abs_max);
    EXPECT_NEAR(summary.variance, double(squares / values.size()), 3e-16 * summary.variance);
    EXPECT_EQ(summary.min, std::ranges::min(values));
    EXPECT_EQ(summary.max, std::ranges::max(values));
  }
}

/// Large values that cancel leave the sum to the digits at the very end of what is kept.
TEST(Statistics, PermutingSplittingAndMergingKeepEveryBit) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 100; ++trial) {
    const bool in_float = trial % 2;
    const int highest = in_float ? int(random() % 150) - 25 : int(random() % 1800) - 800;
    auto values = testing::scattered_values(random, random() % 2000, highest - 160, highest - 90);
    for (const double large : testing::scattered_values(random, random() % 20, highest - 90, highest)) {
      values.insert(values.end(), {large, -large});
    }
    if (trial % 3 == 0) values.insert(values.end(), {nan, inf, nan});
    if (in_float) std::ranges::transform(values, values.begin(), [](double value) { return float(value); });
    const std::string expected = text(statistics_of(values));

    std::ranges::shuffle(values, random);
    std::vector<Statistics> parts;
    for (auto begin = values.begin(); begin != values.end();) {
      const auto end = begin + std::min<std::ptrdiff_t>(values.end() - begin, std::ptrdiff_t(random() % 900));
      parts.push_back(in_float && random() % 2 ? through_kernel<float>({begin, end}) : through_kernel({begin, end}));
      begin = end;
    }
    parts.emplace_back();
    for (; parts.size() > 1; parts.pop_back()) parts[random() % (parts.size() - 1)].merge(parts.back());
    ASSERT_EQ(text(parts.front()), expected) << trial;
  }
}

}  // namespace
}  // namespace keel
