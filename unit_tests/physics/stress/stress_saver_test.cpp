#include <keel/io/stress/stress_reader.hpp>
#include <keel/io/stress/stress_saver.hpp>
#include <keel/parallel/decomposition.hpp>

#include "random_atoms.hpp"
#include "support/expect.hpp"
#include "support/ranks.hpp"

namespace keel::testing {
namespace {

using StepList = std::vector<std::int64_t>;

/// Steps 0 to `last_step` of a system whose atoms and volume change at every step. Returns the stress at each.
std::vector<StressTensor<3>> save_changing_system(const std::filesystem::path& path, const SampleSchedule& schedule,
                                                  int last_step) {
  const Kokkos::DefaultExecutionSpace exec;
  const Communicator comm(MPI_COMM_WORLD);
  const auto share = even_share(50, comm.size(), comm.rank());
  StressSaver<3> saver(exec, MPI_COMM_WORLD, {path, schedule, 0.5});
  std::vector<StressTensor<3>> expected;
  for (int step = 0; step <= last_step; ++step) {
    const RandomAtoms<float, 3> atoms(50, step);
    if (saver.is_due(step)) {
      atoms.with_range(share[0], share[1],
                       [&](const auto&... views) { saver.sample(exec, step, views..., 10.0 + step); });
    }
    expected.push_back(stress_tensor<3>(exec, atoms.virial, atoms.mass, atoms.velocity, 10.0 + step));
  }
  return expected;
}

void expect_samples(const StressSeries& series, const StepList& steps, const std::vector<StressTensor<3>>& by_step) {
  ASSERT_EQ(series.steps, steps);
  for (std::size_t k = 0; k < steps.size(); ++k) {
    EXPECT_EQ(series.volumes[k], 10.0 + double(steps[k]));
    for (int c = 0; c < 9; ++c) EXPECT_EQ(series.at(k, c / 3, c % 3), by_step[steps[k]].total[c / 3][c % 3]);
  }
}

TEST(StressSaver, SpacesSamplesEvenlyWhenTheIntervalDoesNotDivideTheBlock) {
  const ScratchFolder folder;
  const auto path = folder / "stress.h5";
  const auto expected = save_changing_system(path, SampleSchedule::linear(4, 10), 28);
  expect_samples(read_stress_file(path), {0, 4, 8, 12, 16, 20, 24, 28}, expected);
  expect_samples(read_stress_file(path, {.first_block = 1, .last_block = 2}), {12, 16, 20}, expected);
  expect_samples(read_stress_file(path, {.first_block = -1}), {24, 28}, expected);
  expect_samples(read_stress_file(path, {.last_block = -1, .subsample = 2}), {0, 8, 16}, expected);
  EXPECT_EQ(read_stress_file(path, {.first_block = 2}).times(), (std::vector{12.0, 14.0}));
  EXPECT_EQ(read_stress_file(path, {.first_block = 2}).times(true), (std::vector{0.0, 2.0}));
  EXPECT_EQ(Hdf5File::open(path).dataset("/stresses/stress_tensor").shape(), (Shape{2, 3, 3, 3}));
  EXPECT_TRUE(throws_with("has 3 blocks", [&] { read_stress_file(path, {.first_block = 3}); }));
}

TEST(StressSaver, FollowsALogarithmicSchedule) {
  const ScratchFolder folder;
  const auto expected = save_changing_system(folder / "stress.h5", SampleSchedule::logarithmic(2, 10, 1), 13);
  expect_samples(read_stress_file(folder / "stress.h5"), {1, 2, 3, 5, 9, 11, 12, 13}, expected);
  EXPECT_EQ(SampleSchedule::logarithmic(1.5, 100).offsets(), (StepList{0, 1, 2, 3, 5, 7, 11, 17, 25, 38, 57, 86}));
}

TEST(StressSaver, TakesOneSampleInABlock) {
  const ScratchFolder folder;
  const auto expected = save_changing_system(folder / "stress.h5", SampleSchedule::linear(3, 3), 7);
  expect_samples(read_stress_file(folder / "stress.h5"), {0, 3, 6}, expected);
}

TEST(StressSaver, ReportsMistakesOnEveryRank) {
  EXPECT_TRUE(throws_with("apart, not 0", [] { SampleSchedule::linear(0, 10); }));
  EXPECT_TRUE(throws_with("steps, not 0", [] { SampleSchedule::linear(1, 0); }));
  EXPECT_TRUE(throws_with("base", [] { SampleSchedule::logarithmic(1, 10); }));
  const Kokkos::DefaultExecutionSpace exec;
  const ScratchFolder folder;
  const RandomAtoms<float, 3> atoms(5), fewer(Communicator(MPI_COMM_WORLD).is_root() ? 4 : 5);
  StressSaver<3> saver(exec, MPI_COMM_WORLD, {folder / "stress.h5", SampleSchedule::linear(2, 2), 0.5});
  EXPECT_TRUE(
      throws_with("is of step 0, not 1", [&] { saver.sample(exec, 1, atoms.virial, atoms.mass, atoms.velocity, 1); }));
  EXPECT_TRUE(throws_with("4 masses", [&] { saver.sample(exec, 0, atoms.virial, fewer.mass, atoms.velocity, 1); }));
}

}  // namespace
}  // namespace keel::testing
