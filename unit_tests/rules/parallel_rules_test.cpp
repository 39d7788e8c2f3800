#include <keel/parallel/halo_exchange.hpp>
#include <keel/parallel/scatter_gather.hpp>

#include "watch.hpp"

namespace keel::rules {
namespace {

TEST(Rules, HaloExchange) {
  embedded([](const Exec& exec, const Communicator& comm) {
    const Decomposition grid(comm.mpi(), {20, 30}, {.periodic = {true, true}});
    const Kokkos::View<double**> field("field", grid.tile().extent(0) + 2, grid.tile().extent(1) + 2);
    const std::vector ones(grid.global_size(), 1.0);
    auto halo = watched(exec, Phase::set_up, [&] {
      scatter(exec, grid, ones, field, 1);
      return HaloExchange(exec, grid, {.widths = 1}, field);
    });
    watched(exec, Phase::step, [&] { halo.exchange(exec, field); });
    watched(exec, Phase::step, [&] { halo.add_to_owners(exec, field); });
    const std::vector<double> own = watched(exec, Phase::set_up, [&] { return tile_to_host(exec, grid, field, 1); });
    EXPECT_EQ(own.front(), 4) << "a corner cell and its three ghosts";
  });
}

TEST(Rules, AHaloWithoutMessagesDoesNotWait) {
  embedded([](const Exec& exec, const Communicator& /*comm*/) {
    const Decomposition grid(MPI_COMM_SELF, {20, 30}, {.periodic = {true, true}});
    const Kokkos::View<double**> field("field", 22, 32);
    HaloExchange halo(exec, grid, {.widths = 1}, field);
    watched(exec, Phase::step_without_waiting, [&] { halo.exchange(exec, field); });
  });
}

}  // namespace
}  // namespace keel::rules
