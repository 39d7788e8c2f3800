// Fills the ghost cells of two fields on a 2D grid, and checks them.
#include <cstdio>
#include <keel/parallel/global_reduce.hpp>
#include <keel/parallel/halo_exchange.hpp>

bool exchange_and_check() {
  const Kokkos::DefaultExecutionSpace exec;
  const keel::Decomposition grid(MPI_COMM_WORLD, {64, 48}, {.periodic = {true, false}});
  const std::int64_t n0 = grid.tile().extent(0), n1 = grid.tile().extent(1);
  const Kokkos::View<double**> density("density", n0 + 4, n1 + 4), flux("flux", n0 + 4, n1 + 4);
  Kokkos::deep_copy(exec, Kokkos::subview(density, std::pair{2L, n0 + 2}, std::pair{2L, n1 + 2}), 1.0);

  const keel::HaloOptions options{.widths = 2,
                                  .boundaries = {keel::Boundary::zero_gradient(), keel::Boundary::reflecting(-1)}};
  keel::HaloExchange halo(exec, grid, options, density, flux);
  halo.exchange(exec, density, flux);

  double corner = 0;
  Kokkos::deep_copy(corner, Kokkos::subview(density, 0, 0));
  const double least = keel::global_min(grid.comm(), corner);
  if (grid.comm().is_root()) std::printf("the corner ghost cells hold %g\n", least);
  return least == 1;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = exchange_and_check();
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
