// Fills the ghost cells of two fields on a 2D grid, and takes statistics over all ranks.
#include <cstdio>
#include <keel/parallel/global_statistics.hpp>
#include <keel/parallel/halo_exchange.hpp>

bool exchange_and_check() {
  const Kokkos::DefaultExecutionSpace exec;
  const keel::Decomposition grid(MPI_COMM_WORLD, {64, 48}, {.periodic = {true, true}});
  const std::int64_t n0 = grid.tile().extent(0), n1 = grid.tile().extent(1);
  const Kokkos::View<double**> density("density", n0 + 4, n1 + 4), flux("flux", n0 + 4, n1 + 4);
  keel::HaloExchange halo(exec, grid, {.widths = 2}, density, flux);
  keel::GlobalFieldStatistics statistics(exec, grid.comm(), density, {.ghosts = {2}});

  Kokkos::deep_copy(exec, Kokkos::subview(density, std::pair{2L, n0 + 2}, std::pair{2L, n1 + 2}), 1.0);

  halo.exchange(exec, density, flux);
  const keel::Summary now = statistics(exec, density)[0].summary();
  if (grid.comm().is_root()) std::printf("mass %g, variance %g\n", now.sum, now.variance);

  const keel::Summary with_ghosts = keel::field_statistics(exec, grid.comm(), density)[0].summary();
  return now.sum == 64 * 48 && with_ghosts.min == 1;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = exchange_and_check();
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
