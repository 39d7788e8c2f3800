#include <gtest/gtest.h>

#include <keel/core/field_histogram.hpp>
#include <keel/parallel/global_histogram.hpp>
#include <keel/parallel/global_reduction.hpp>
#include <keel/parallel/global_statistics.hpp>
#include <support/expect.hpp>
#include <support/ranks.hpp>

#include "samples.hpp"

namespace keel {
namespace {

using testing::bits;
using testing::Exec;
using testing::text;

TEST(GlobalMerge, GivesEveryRankTheBitsOfOneRank) {
  const Communicator comm(MPI_COMM_WORLD);
  std::mt19937_64 random(1);
  std::vector<ReproducibleSum> whole(500), shared(whole.size());
  for (std::size_t k = 0; k < whole.size(); ++k) {
    for (const double term : testing::scattered_values(random, k % 20, -100, 100)) {
      whole[k] += term;
      if (int(random() % comm.size()) == comm.rank()) shared[k] += term;
    }
  }
  all_merge(comm, std::span(shared));
  for (std::size_t k = 0; k < whole.size(); ++k) EXPECT_EQ(bits(shared[k].value()), bits(whole[k].value()));
}

/// This rank's share of `rows`, cut at random, so that some ranks own nothing.
std::pair<int, int> random_share(const Communicator& comm, std::mt19937_64& random, int rows) {
  std::vector<int> cuts{0, rows};
  for (int k = 1; k < comm.size(); ++k) cuts.push_back(random() % 3 == 0 ? 0 : int(random() % rows));
  std::ranges::sort(cuts);
  return {cuts[comm.rank()], cuts[comm.rank() + 1]};
}

TEST(GlobalFieldStatistics, AnyTilingOnAnyRanksGivesTheBitsOfTheWhole) {
  for (int ranks = 1; ranks <= testing::world_size(); ++ranks) {
    testing::on_first_ranks(ranks, [](MPI_Comm part) {
      const Communicator comm(part);
      std::mt19937_64 random(2);
      const FieldAxes axes{.outer_axes = 1, .ghosts = {2}};
      const auto values = testing::scattered_values(random, 3 * 54 * 41, -150, 20);
      const testing::DeviceField<Kokkos::View<double***>> field(values, 3, 54, 41);
      const std::vector<Statistics> whole = field_statistics(Exec(), field.view, axes);
      GlobalFieldStatistics statistics(Exec(), comm, field.view, axes);
      for (int trial = 0; trial < 10; ++trial) {
        const auto [begin, end] = random_share(comm, random, 50);
        const auto merged =
            statistics(Exec(), Kokkos::subview(field.view, Kokkos::ALL, std::pair(begin, end + 4), Kokkos::ALL));
        for (int k = 0; k < 3; ++k) EXPECT_EQ(text(merged[k]), text(whole[k]));
      }
    });
  }
}

TEST(GlobalFieldStatistics, AMistakeOnOneRankThrowsOnAll) {
  const Communicator comm(MPI_COMM_WORLD);
  const bool is_last = comm.rank() == comm.size() - 1;
  const Kokkos::View<float**> good("test::good", 2, 9), odd("test::odd", is_last ? 3 : 2, 9);
  GlobalFieldStatistics statistics(Exec(), comm, good, {.outer_axes = 1});
  EXPECT_TRUE(testing::throws_with("gives 3 results", [&] { statistics(Exec(), odd); }));
  EXPECT_EQ(statistics(Exec(), good)[1].summary().count, 9 * comm.size());
  if (comm.size() == 1) return;
  EXPECT_TRUE(testing::throws_with("is 2 on one rank and 3 on another",
                                   [&] { field_statistics(Exec(), comm, odd, {.outer_axes = 1}); }));
}

std::vector<std::uint64_t> reduced_bits(const Communicator& comm, const Kokkos::View<double*>& values, int begin,
                                        int end) {
  const auto value = KOKKOS_LAMBDA(int i) { return values(i); };
  GlobalReduction reduction(Exec(), comm, GridPoints<1>{{begin}, {end}}, reduce::avg("avg", value),
                            reduce::min("min", value));
  return reduction(Exec(), [](const ReductionResults& results) {
    return std::vector{bits(results["avg"].value()), bits(results["min"].value())};
  });
}

TEST(GlobalReduction, AveragesOverThePointsOfAllRanks) {
  const Communicator comm(MPI_COMM_WORLD);
  std::mt19937_64 random(3);
  const auto values = testing::scattered_values(random, 5000, -150, 20);
  const Summary whole = testing::statistics_of(values).summary();
  const auto on_device = copy_to_device(Exec(), "test::values", values);
  for (int trial = 0; trial < 10; ++trial) {
    const auto [begin, end] = random_share(comm, random, 5000);
    EXPECT_EQ(reduced_bits(comm, on_device, begin, end), (std::vector{bits(whole.mean), bits(whole.min)}));
  }
}

TEST(GlobalHistogram, WeightsHaveTheBitsOfOneRankAndBinsMustAgree) {
  const Communicator comm(MPI_COMM_WORLD);
  std::mt19937_64 random(4);
  const auto values = copy_to_device(Exec(), "test::values", testing::scattered_values(random, 300, -3, 2));
  const auto weights = copy_to_device(Exec(), "test::weights", testing::scattered_values(random, 300, -2000, 200));
  FieldHistogram histogram(Exec(), values, weights, {Bins::linear(100, -2, 2)});
  const Histogram whole = histogram(Exec(), values, weights).front();
  for (int trial = 0; trial < 10; ++trial) {
    const auto share = random_share(comm, random, 300);
    const auto merged = histogram(Exec(), Kokkos::subview(values, share), Kokkos::subview(weights, share));
    all_merge(comm, merged);
    EXPECT_EQ(merged[0].counts(), whole.counts());
    EXPECT_EQ(merged[0].weights(), whole.weights());
  }
  if (comm.size() == 1) return;
  std::vector differing{Histogram(Bins::linear(4, 0, 1 + comm.rank()))};
  EXPECT_TRUE(testing::throws_with("need the same bins", [&] { all_merge(comm, differing); }));
}

}  // namespace
}  // namespace keel
