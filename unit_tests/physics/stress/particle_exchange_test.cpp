#include <gtest/gtest.h>

#include <keel/parallel/particle_exchange.hpp>
#include <set>

#include "support/ranks.hpp"

namespace keel::testing {

struct Postcard {
  int sender, particle, wraps;
};

/// On a line of ranks, particle i goes to the tiles up to i steps away on both sides, as far as the reach of 2 allows.
std::multiset<std::array<int, 3>> postcards_received(const Decomposition& line, Staging staging) {
  const Kokkos::DefaultExecutionSpace exec;
  ParticleExchange<Postcard> exchange(exec, line, {2, 0, 0}, staging);
  const int count = exchange.plan(exec, 4, KOKKOS_LAMBDA(int i) { return TileSteps{{-i, 0, 0}, {i, 0, 0}}; });
  const Kokkos::View<Postcard*> received("received", count);
  const int rank = line.comm().rank();
  exchange.exchange(
      exec, KOKKOS_LAMBDA(int i, Wraps wraps) { return Postcard{rank, i, wraps.along[0]}; },
      KOKKOS_LAMBDA(int k, Postcard card) { received(k) = card; });
  const auto cards = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), received);
  std::multiset<std::array<int, 3>> result;
  for (int k = 0; k < count; ++k) result.insert({cards(k).sender, cards(k).particle, cards(k).wraps});
  return result;
}

TEST(ParticleExchange, ReachesEachTileOnceAndCountsWraps) {
  const int ranks = world_size();
  for (const bool is_periodic : {true, false}) {
    const Decomposition line(MPI_COMM_WORLD, {100}, {.periodic = {is_periodic}});
    std::multiset<std::array<int, 3>> expected;
    for (int sender = 0; sender < ranks; ++sender) {
      for (int wraps = -2; wraps <= 2; ++wraps) {
        const int distance = std::abs(line.comm().rank() + wraps * ranks - sender);
        if (distance == 0 || distance > 2 || (wraps != 0 && !is_periodic)) continue;
        for (int particle = distance; particle < 4; ++particle) expected.insert({sender, particle, wraps});
      }
    }
    EXPECT_EQ(postcards_received(line, Staging::host), expected);
  }
}

}  // namespace keel::testing
