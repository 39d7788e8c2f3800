#include <keel/physics/shallow_water/solver.hpp>

#include "watch.hpp"

namespace keel::rules {
namespace {

TEST(Rules, ShallowWater) {
  embedded([](const Exec& exec, const Communicator& comm) {
    const Decomposition grid(comm.mpi(), {20, 30});
    const std::vector ones(grid.tile().size(), 1.0);
    shallow_water::Settings settings;
    settings.west() = shallow_water::Edge::inflow(0.5);
    auto solver =
        watched(exec, Phase::set_up, [&] { return shallow_water::Solver<float>(exec, grid, settings, ones); });
    watched(exec, Phase::set_up, [&] {
      solver.set_water(exec, {ones});
      solver.step(exec);
    });
    watched(exec, Phase::step, [&] { solver.step(exec); });
    EXPECT_GT(watched(exec, Phase::set_up, [&] { return solver.diagnostics(exec).volume; }), 600);
  });
}

}  // namespace
}  // namespace keel::rules
