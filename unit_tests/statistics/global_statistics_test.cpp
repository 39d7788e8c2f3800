#include <gtest/gtest.h>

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

}  // namespace
}  // namespace keel
