#include <keel/parallel/scatter_gather.hpp>
#include <keel/parallel/time_stepper.hpp>
#include <numeric>

#include "support/expect.hpp"

namespace keel {
namespace {

using testing::throws_with;

/// Moves a periodic line of values one cell to the right in each of two substeps.
struct Conveyor {
  using Field = Kokkos::View<double*>;

  struct Shift {
    Field from, to;
    KOKKOS_FUNCTION void operator()(int i) const { to(i + 1) = from(i); }
  };

  const Decomposition& grid() const { return line; }
  static HaloOptions halo_options() { return {.widths = 1}; }
  static int substeps() { return 2; }
  std::tuple<Field> inputs(int substep) const { return fields[substep]; }

  void apply(const Kokkos::DefaultExecutionSpace& exec, int substep, double dt, const Box& cells) {
    Kokkos::parallel_for("test::shift", Kokkos::RangePolicy<>(exec, cells.begin[0], cells.end[0]),
                         Shift{fields[substep], fields[1 - substep]});
    last_dt = dt;
  }
  void end_step() { steps_taken.push_back(last_dt); }
  double stable_step(const Kokkos::DefaultExecutionSpace& /*exec*/) const { return stable(int(steps_taken.size())); }

  Decomposition line{MPI_COMM_WORLD, {31}, {.periodic = {true}}};
  Field fields[2]{Field("a", line.tile().size() + 2), Field("b", line.tile().size() + 2)};
  std::function<double(int)> stable = [](int) { return 1; };
  std::vector<double> steps_taken;
  double last_dt = 0;
};

class Stepper : public ::testing::Test {
 protected:
  Stepper() {
    std::iota(values.begin(), values.end(), 0);
    scatter(exec, scheme.line, values, scheme.fields[0], 1);
  }

  Kokkos::DefaultExecutionSpace exec;
  Conveyor scheme;
  TimeStepper<Conveyor> stepper{exec, scheme};
  std::vector<double> values = std::vector<double>(31);
};

TEST_F(Stepper, ExchangesBeforeEachSubstep) {
  stepper.advance_to(exec, 10);
  std::rotate(values.rbegin(), values.rbegin() + 20, values.rend());
  if (!scheme.line.comm().is_root()) values.clear();
  EXPECT_EQ(gather(exec, scheme.line, scheme.fields[0], 1), values);
}

TEST_F(Stepper, TakesTheShortestStepOfAllRanksAfreshAndLandsExactly) {
  const Communicator& comm = scheme.line.comm();
  scheme.stable = [&](int step) { return step % comm.size() == comm.rank() ? 0.25 * (step + 1) : 100; };
  stepper.advance_to(exec, 2.1);
  EXPECT_EQ(scheme.steps_taken, (std::vector{0.25, 0.5, 0.75, 2.1 - 1.5}));
  EXPECT_EQ(stepper.time(), 2.1);
  stepper.advance_to(exec, 2.1);
  EXPECT_EQ(stepper.steps(), 4);
  EXPECT_FALSE(stepper.advance_to(exec, 50, [&] { return stepper.steps() < 6; }));
  EXPECT_EQ(stepper.steps(), 6);
  EXPECT_TRUE(throws_with("cannot advance", [&] { stepper.advance_to(exec, 1); }));
}

TEST_F(Stepper, NamesTheFirstNonFiniteCellOnEveryRank) {
  values[23] = infinity<double>;
  values[27] = quiet_nan<double>;
  scatter(exec, scheme.line, values, scheme.fields[0], 1);
  EXPECT_TRUE(throws_with<NonFiniteError>("cell (25) at time 1, after 1 steps", [&] { stepper.advance_to(exec, 1); }));
}

TEST_F(Stepper, ABrokenStepOnOneRankStopsAll) {
  scheme.stable = [&](int step) { return step == 2 && scheme.line.comm().is_root() ? quiet_nan<double> : 1; };
  EXPECT_TRUE(throws_with<Error>("the stable time step is 0 at time 2", [&] { stepper.advance_to(exec, 9); }));
}

TEST(FindNonFinite, SearchesEveryComponentButNoGhostCell) {
  const Kokkos::DefaultExecutionSpace exec;
  const Decomposition grid(MPI_COMM_WORLD, {9, 11, 13});
  const Box& tile = grid.tile();
  const Kokkos::View<float****, Kokkos::LayoutLeft> field("field", 2, tile.extent(0) + 2, tile.extent(1) + 2,
                                                          tile.extent(2) + 2);
  Kokkos::deep_copy(Kokkos::subview(field, 0, 0, 1, 1), quiet_nan<float>);
  EXPECT_FALSE(find_non_finite(exec, grid, field, 1));
  const Index cell{7, 5, 12}, local = grid.to_local(cell);
  if (grid.owner(cell) == grid.comm().rank()) {
    Kokkos::deep_copy(Kokkos::subview(field, 1, local[0] + 1, local[1] + 1, local[2] + 1), -infinity<float>);
  }
  EXPECT_EQ(find_non_finite(exec, grid, field, 1), cell);
}

}  // namespace
}  // namespace keel
