#include <gtest/gtest.h>

#include <keel/core/reproducible_sum.hpp>
#include <keel/parallel/global_merge.hpp>

#include "samples.hpp"

namespace keel {
namespace {

using testing::bits;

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

}  // namespace
}  // namespace keel
