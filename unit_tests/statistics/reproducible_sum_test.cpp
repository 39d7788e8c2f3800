#include <gtest/gtest.h>

#include <algorithm>
#include <keel/core/merging_reduce.hpp>
#include <keel/core/reproducible_sum.hpp>

#include "samples.hpp"

namespace keel {
namespace {

using testing::bits;
using testing::Exec;
using testing::scattered_values;

ReproducibleSum sum_of(const std::vector<double>& terms) {
  ReproducibleSum sum;
  for (const double term : terms) sum += term;
  return sum;
}

TEST(ReproducibleSum, RoundsTheExactSumOnce) {
  EXPECT_EQ(bits(sum_of({}).value()), bits(0.0));
  EXPECT_EQ(sum_of({1e16, 1, -1e16}).value(), 1);
  EXPECT_EQ(sum_of(std::vector(10, 0.1)).value(), 1);
  EXPECT_EQ(sum_of({1, 0x1p-53}).value(), 1);
  EXPECT_EQ(sum_of({1, 0x1p-53, 0x1p-115}).value(), 1 + 0x1p-52);
  EXPECT_EQ(sum_of({-1, -0x1p-53, -0x1p-115}).value(), -1 - 0x1p-52);
  EXPECT_EQ(sum_of(std::vector(3, 0.1)).divided_by(3), 0.1);
}

TEST(ReproducibleSum, TwoTermsGiveTheirIeeeSumAtEveryExponent) {
  std::mt19937_64 random(1);
  for (int exponent = -1074; exponent <= 1024; ++exponent) {
    const auto terms = scattered_values(random, 2, exponent - 40, exponent);
    ASSERT_EQ(sum_of(terms).value(), terms[0] + terms[1]) << exponent;
  }
}

TEST(ReproducibleSum, SurvivesOverflowOnTheWay) {
  const double huge = std::numeric_limits<double>::max();
  EXPECT_EQ(sum_of({huge, huge, -huge}).value(), huge);
  EXPECT_EQ(sum_of({huge, huge}).value(), infinity<double>);
  EXPECT_EQ(sum_of({huge, huge}).divided_by(2), huge);
}

TEST(ReproducibleSum, NonFiniteTermsActAsInIeeeAddition) {
  EXPECT_EQ(sum_of({1, infinity<double>, infinity<double>}).value(), infinity<double>);
  EXPECT_EQ(sum_of({-infinity<double>, 1}).value(), -infinity<double>);
  EXPECT_TRUE(std::isnan(sum_of({infinity<double>, -infinity<double>}).value()));
  EXPECT_TRUE(std::isnan(sum_of({1, quiet_nan<double>}).value()));
}

TEST(ReproducibleSum, AnyOrderAndGroupingGiveTheSameUnits) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const int highest = int(random() % 1800) - 800;
    auto terms = scattered_values(random, 256, highest - int(random() % 250), highest);
    const ReproducibleSum expected = sum_of(terms);
    std::shuffle(terms.begin(), terms.end(), random);
    if (trial % 2) std::sort(terms.begin(), terms.end(), [](double a, double b) { return abs(a) < abs(b); });

    std::vector<RunningSum<>> parts(1 + random() % 9);
    for (std::size_t k = 0; k < terms.size(); k += native_width<double>) {
      parts[random() % parts.size()].add(Pack<double>::load(&terms[k]));
    }
    ReproducibleSum halves[2];
    for (const auto& part : parts) halves[random() % 2].merge(part.total());
    halves[0].merge(halves[1]);
    ASSERT_EQ(halves[0].unit_exponent(), expected.unit_exponent());
    ASSERT_TRUE(std::ranges::equal(halves[0].units<4>().words, expected.units<4>().words)) << trial;
  }
}

TEST(ReproducibleSum, HoldsAFullRunningSumOfTheLargestSlicesManyTimesOver) {
  const double term = std::nextafter(0x1p23, 0);
  RunningSum<1> running;
  for (int k = 0; k < running_sum_capacity; ++k) running.add(term);
  ReproducibleSum sum = running.total();
  for (int doubling = 0; doubling < 47; ++doubling) sum.merge(sum);
  EXPECT_EQ(sum.value(), term * running_sum_capacity * 0x1p47);
}

double sum_by_parallel_reduce(const std::vector<double>& values) {
  const auto terms = copy_to_device(Exec(), "test::terms", values);
  ReproducibleSum sum;
  Kokkos::parallel_reduce(
      "test::sum", terms.size(), KOKKOS_LAMBDA(int k, ReproducibleSum& partial) { partial += terms(k); }, sum);
  return sum.value();
}

/// Result r sums the values r, r + results, ...
std::vector<double> sums_by_merging_reduce(const std::vector<double>& values, const ReductionWork& work) {
  const Exec exec;
  const auto terms = copy_to_device(exec, "test::terms", values);
  const auto sums = allocate<Kokkos::View<double*, PinnedSpace>>(exec, "test::sums", work.results);
  const MergingReduce<ReproducibleSum> reduce(exec, "test::sum", work.results, work.interleaved);
  const auto body = KOKKOS_LAMBDA(std::int64_t result, ItemRange items) {
    RunningSum<1> sum;
    for (auto k = items.begin; k < items.end; k += items.step) sum.add(terms(k * work.results + result));
    return sum.total();
  };
  const auto finish = KOKKOS_LAMBDA(std::int64_t result, const ReproducibleSum& sum) { sums(result) = sum.value(); };
  for (int repeat = 0; repeat < 2; ++repeat) {
    Kokkos::deep_copy(sums, -1.0);
    reduce.run(exec, work, body, finish);
  }
  fence(exec, "test::sums");
  return {sums.data(), sums.data() + sums.size()};
}

TEST(ReproducibleSum, ParallelReduceGivesTheBitsOfAHostLoop) {
  std::mt19937_64 random(3);
  const auto terms = scattered_values(random, 100'003, -120, 30);
  EXPECT_EQ(bits(sum_by_parallel_reduce(terms)), bits(sum_of(terms).value()));
}

TEST(MergingReduce, CoversEachItemOfEachResultOnce) {
  std::mt19937_64 random(4);
  const ReductionWork cases[] = {{.items = 0},
                                 {.items = 1},
                                 {.items = 200'003, .items_per_call = 2},
                                 {.items = 20'011, .results = 3},
                                 {.items = 20'011, .items_per_call = 100, .results = 6, .interleaved = 3},
                                 {.items = 301, .results = 67, .interleaved = 67},
                                 {.items = 5, .results = 1500}};
  for (const ReductionWork& work : cases) {
    const auto terms = scattered_values(random, work.items * work.results, -120, 30);
    std::vector<ReproducibleSum> expected(work.results);
    for (std::size_t k = 0; k < terms.size(); ++k) expected[k % work.results] += terms[k];
    const auto sums = sums_by_merging_reduce(terms, work);
    for (std::int64_t result = 0; result < work.results; ++result) {
      ASSERT_EQ(bits(sums[result]), bits(expected[result].value())) << work.items << " items, result " << result;
    }
  }
}

}  // namespace
}  // namespace keel
