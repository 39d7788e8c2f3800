#include "support/ranks.hpp"
#include "basin.hpp"

namespace keel::shallow_water::testing {
namespace {

/// An FNV-1a hash of the bits of the state, the clock and the diagnostics, on the root.
template <class Real>
std::uint64_t fingerprint(const Basin& basin, MPI_Comm comm) {
  Trial<Real> trial(basin, comm);
  const Diagnostics end = trial.to(1).to(2.5).diagnostics();
  const std::vector<double> summary{double(trial.solver.steps()), end.volume, end.min_depth, end.max_speed};
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const auto& values : {trial.h(), trial.hu(), trial.hv(), summary}) {
    for (const std::byte byte : std::as_bytes(std::span(values))) hash = (hash ^ std::uint64_t(byte)) * 0x100000001b3U;
  }
  return hash;
}

/// Random input is built from exact operations alone, so it is the same on every machine.
std::vector<Basin> varied_basins() {
  std::vector<Basin> basins{rough_basin(37, 41, 1), rough_basin(263, 23, 2), rough_basin(7, 7, 3),
                            rough_basin(31, 29, 4)};
  basins[0].settings = {.manning = 0.03, .edges = {Edge::open(), Edge::level(3006), Edge::inflow(2), Edge::wall()}};
  basins[1].decomposition.periodic = {true, true};
  basins[2].settings = {.method = Method::hll,
                        .edges = {Edge::level(3007), Edge::open(), Edge::wall(), Edge::level(3002)}};
  basins[3].settings.method = Method::lax_friedrichs;
  basins[3].decomposition.periodic = {false, true};
  return basins;
}

template <class Real>
void expect_same_bits_on_any_ranks() {
  const Communicator world(MPI_COMM_WORLD);
  for (const Basin& basin : varied_basins()) {
    const std::uint64_t alone = world.is_root() ? fingerprint<Real>(basin, MPI_COMM_SELF) : 0;
    for (const int ranks : {2, 3, 4, 9}) {
      if (ranks > world.size()) break;
      keel::testing::on_first_ranks(ranks, [&](MPI_Comm comm) {
        const std::uint64_t together = fingerprint<Real>(basin, comm);
        EXPECT_EQ(world.is_root() ? together : 0, alone) << basin.nx << " x " << basin.ny << " on " << ranks;
      });
    }
  }
}

TEST(ShallowWaterRanks, SameBitsInDouble) { expect_same_bits_on_any_ranks<double>(); }
TEST(ShallowWaterRanks, SameBitsInFloat) { expect_same_bits_on_any_ranks<float>(); }

// Every back end and pack width must arrive at these hashes. A change to the numerics changes them.
TEST(ShallowWaterRanks, SameBitsOnEveryBackEnd) {
  Basin basin = varied_basins()[1];
  basin.settings.manning = 0.03125;
  EXPECT_EQ(fingerprint<double>(basin, MPI_COMM_SELF), 9564828927126647225U);
  EXPECT_EQ(fingerprint<float>(basin, MPI_COMM_SELF), 14201666436682368860U);
}

}  // namespace
}  // namespace keel::shallow_water::testing
