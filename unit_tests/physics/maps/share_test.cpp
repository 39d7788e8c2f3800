#include <keel/physics/maps/share.hpp>
#include <random>

#include "maps_support.hpp"

namespace keel::maps::test {
namespace {

template <class Visit>
void for_each_index(const Share& share, const Visit& visit) {
  for (std::int64_t number = 0; number < share.pieces(); ++number) {
    const Piece piece = share.piece(number);
    ASSERT_LE(piece.count, share.largest_piece());
    for (std::int64_t k = 0; k < piece.count; ++k) visit(piece[k]);
  }
}

TEST(Share, DealsEachIndexOnceInPiecesThatFit) {
  std::mt19937 random(9);
  for (int trial = 0; trial < 300; ++trial) {
    const std::int64_t total = random() % (trial % 2 ? 10 : 9000), largest = 1 + random() % (trial % 3 ? 40 : 20000);
    const int ranks = int(1 + random() % 7);
    std::vector<int> dealt(total);
    for (int rank = 0; rank < ranks; ++rank) {
      const Share share(total, largest, rank, ranks);
      EXPECT_LE(share.largest_piece(), largest);
      EXPECT_EQ(share.pieces(), Share(total, largest, 0, ranks).pieces());
      for_each_index(share, [&](std::int64_t index) { ++dealt.at(index); });
    }
    ASSERT_EQ(dealt, std::vector(total, 1));
  }
}

TEST(Share, EvensOutACostThatLiesAtOneEnd) {
  // As in a sweep of the logistic map from 0 to 4, whose last ninth is chaotic.
  constexpr std::int64_t total = 100'003;
  const auto cost_of = [](const Share& share) {
    double cost = 0;
    for_each_index(share, [&](std::int64_t index) { cost += index > total / 9 * 8 ? 5 : 1; });
    return cost;
  };
  for (const int ranks : {2, 3, 16}) {
    for (int rank = 0; rank < ranks; ++rank) {
      EXPECT_NEAR(cost_of(Share(total, 5000, rank, ranks)) * ranks / cost_of(Share(total, total)), 1, 0.05);
    }
  }
}

TEST(Share, ReachesBeyondThirtyTwoBits) {
  constexpr std::int64_t total = (std::int64_t{1} << 40) + 5;
  const Share share(total, 1 << 20, 0, 4);
  const Piece last = share.piece(share.pieces() - 1);
  EXPECT_EQ(last[last.count - 1], total - 1);
}

TEST(Share, SaysWhenOneItemCannotFit) {
  EXPECT_GT(fitting_piece<Exec>(64, "one orbit"), 1000);
  EXPECT_TRUE(testing::throws_with("one orbit needs 1 PiB of", [] { fitting_piece<Exec>(0x1p50, "one orbit"); }));
}

}  // namespace
}  // namespace keel::maps::test
