#include <keel/parallel/global_statistics.hpp>

#include "watch.hpp"

namespace keel::rules {
namespace {

TEST(Rules, Statistics) {
  embedded([](const Exec& exec, const Communicator& comm) {
    const Kokkos::View<double***> field("field", 2, 300, 300);
    const Kokkos::View<Statistics*> results("results", 2);
    Kokkos::deep_copy(field, 1.0);
    const FieldAxes axes{.outer_axes = 1, .ghosts = {1}};
    auto local = watched(exec, Phase::set_up, [&] { return FieldStatistics(exec, field, axes); });
    // Kokkos enlarges its own scratch memory for the first team kernel.
    watched(exec, Phase::set_up, [&] { local(exec, field, results); });
    watched(exec, Phase::step_without_waiting, [&] { local(exec, field, results); });
    auto global = watched(exec, Phase::set_up, [&] { return GlobalFieldStatistics(exec, comm, field, axes); });
    const auto merged = watched(exec, Phase::step, [&] { return global(exec, field); });
    EXPECT_EQ(merged[1].summary().count, 298 * 298 * comm.size());
  });
}

}  // namespace
}  // namespace keel::rules
