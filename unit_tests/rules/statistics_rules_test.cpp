#include <keel/core/field_histogram.hpp>
#include <keel/parallel/global_reduction.hpp>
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

TEST(Rules, Histograms) {
  embedded([](const Exec& exec, const Communicator& /*comm*/) {
    const Kokkos::View<double**> field("field", 300, 300);
    Kokkos::deep_copy(field, 1.0);
    auto histogram =
        watched(exec, Phase::set_up, [&] { return FieldHistogram(exec, field, field, {Bins::linear(4, 0, 4)}); });
    watched(exec, Phase::set_up, [&] { histogram(exec, field, field); });
    const auto results = watched(exec, Phase::step, [&] { return histogram(exec, field, field); });
    EXPECT_EQ(results[0][1].weight.value(), 300 * 300);
  });
}

struct RowNumber {
  KOKKOS_FUNCTION int operator()(int row) const { return row; }
};

TEST(Rules, NamedReductions) {
  embedded([](const Exec& exec, const Communicator& comm) {
    const GridPoints<1> points{.end = {1001}};
    const auto mean = reduce::avg("mean", RowNumber{});
    const Kokkos::View<double*> results("results", 1);
    auto local = watched(exec, Phase::set_up, [&] { return Reduction(exec, points, mean); });
    watched(exec, Phase::set_up, [&] { local.into(exec, results); });
    watched(exec, Phase::step_without_waiting, [&] { local.into(exec, results); });
    auto global = watched(exec, Phase::set_up, [&] { return GlobalReduction(exec, comm, points, mean); });
    EXPECT_EQ(watched(exec, Phase::step, [&] { return global(exec)["mean"].value(); }), 500);
  });
}

}  // namespace
}  // namespace keel::rules
