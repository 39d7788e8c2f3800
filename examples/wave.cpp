// A 3D wave code that owns its Views, its instance and its time loop, and takes halos, statistics and output from Keel.
#include <cmath>
#include <cstdio>
#include <keel/io/grid_output.hpp>
#include <keel/parallel/global_statistics.hpp>
#include <keel/parallel/halo_exchange.hpp>
#include <numbers>

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;

constexpr int cells = 32, steps = 40;
constexpr double courant = 0.5, wavenumber = 2 * std::numbers::pi / cells;

/// Its own stream on a GPU, where Kokkos can make one.
Exec make_instance() {
#if KOKKOS_VERSION >= 40000
  return Kokkos::Experimental::partition_space(Exec{}, std::vector{1})[0];
#else
  return {};
#endif
}

auto cells_of(const Exec& exec, const keel::Box& box) {
  const auto &first = box.begin, &last = box.end;
  return Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>>(exec, {first[0] + 1, first[1] + 1, first[2] + 1},
                                                      {last[0] + 1, last[1] + 1, last[2] + 1});
}

void set_standing_wave(const Exec& exec, const keel::Decomposition& grid, const Field& u, double amplitude) {
  const auto phase = double(grid.tile().begin[0] + grid.tile().begin[1] + grid.tile().begin[2]);
  Kokkos::parallel_for(
      "wave::start", cells_of(exec, {{0, 0, 0}, grid.to_local(grid.tile().end)}),
      KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = amplitude * cos(wavenumber * (phase + i + j + k - 3)); });
}

/// Leapfrog: overwrites the step before with the step after.
void leap(const Exec& exec, const keel::Box& box, const Field& u, const Field& other) {
  if (box.size() == 0) return;
  Kokkos::parallel_for(
      "wave::leap", cells_of(exec, box), KOKKOS_LAMBDA(int i, int j, int k) {
        const double around =
            u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1);
        other(i, j, k) = 2 * u(i, j, k) - other(i, j, k) + courant * courant * (around - 6 * u(i, j, k));
      });
}

bool simulate() {
  const Exec exec = make_instance();
  const keel::Decomposition grid(MPI_COMM_WORLD, {cells, cells, cells}, {.periodic = {true, true, true}});
  const keel::Box& tile = grid.tile();
  Field u("u", tile.extent(0) + 2, tile.extent(1) + 2, tile.extent(2) + 2), before("before", u.layout());
  const double frequency = 2 * std::asin(courant * std::sqrt(3.0) * std::sin(wavenumber / 2));
  set_standing_wave(exec, grid, u, 1);
  set_standing_wave(exec, grid, before, std::cos(frequency));

  keel::HaloExchange halo(exec, grid, {.widths = 1, .corners = false}, u);
  keel::GlobalFieldStatistics statistics(exec, grid.comm(), u, {.ghosts = {1}});
  keel::GridOutput<double> output(grid, {}, "wave.h5", {"u"}, keel::IfExists::replace);
  const keel::TileSplit split = keel::split_for_overlap(grid, {1, 1, 1});

  bool is_right = true;
  for (int step = 1; step <= steps; ++step) {
    halo.start(exec, u);
    leap(exec, split.interior, u, before);
    halo.finish(exec);
    for (const keel::Box& box : split.rim) leap(exec, box, u, before);
    std::swap(u, before);
    if (step % 10 != 0) continue;

    output.append(exec, step * courant, step, 1, u);
    const keel::Summary now = statistics(exec, u)[0].summary();
    if (grid.comm().is_root())
      std::printf("step %d: amplitude %.12f, variance %.12f\n", step, now.abs_max, now.variance);
    is_right &= std::abs(now.abs_max - std::abs(std::cos(frequency * step))) < 1e-12;
  }
  return is_right;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = simulate();
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
