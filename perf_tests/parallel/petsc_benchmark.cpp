// Keel beside PETSc's DMDA, with the same tiles, on the host.
#include <petscdmda.h>

#include "periodic_fields.hpp"

namespace keel::perf {
namespace {

void check_petsc(PetscErrorCode code) {
  if (code != 0) throw Error("PETSc failed with code ", code);
}

/// The peer is the in-place update of a ghosted vector. The more usual DMGlobalToLocal also copies the tile.
template <int dimensions>
void beside_petsc(benchmark::State& state) {
  using Problem = PeriodicFields<double, dimensions>;
  const auto n = PetscInt(state.range(0));
  Problem problem(n);
  const RankCoordinates ranks = problem.grid.rank_grid();
  constexpr DMBoundaryType periodic = DM_BOUNDARY_PERIODIC;
  check_petsc(PetscInitializeNoArguments());
  DM mesh = nullptr;
  if (dimensions == 2) {
    check_petsc(DMDACreate2d(MPI_COMM_WORLD, periodic, periodic, DMDA_STENCIL_BOX, n, n, ranks[1], ranks[0],
                             Problem::fields, Problem::width, nullptr, nullptr, &mesh));
  } else {
    check_petsc(DMDACreate3d(MPI_COMM_WORLD, periodic, periodic, periodic, DMDA_STENCIL_BOX, n, n, n, ranks[2],
                             ranks[1], ranks[0], Problem::fields, Problem::width, nullptr, nullptr, nullptr, &mesh));
  }
  check_petsc(DMSetUp(mesh));
  Vec global = nullptr, local = nullptr;
  check_petsc(DMCreateGlobalVector(mesh, &global));
  check_petsc(DMCreateLocalVector(mesh, &local));
  check_petsc(VecSet(global, 1));
  state.counters["global_to_local_us"] =
      1e6 * median_seconds([&] { check_petsc(DMGlobalToLocal(mesh, global, INSERT_VALUES, local)); });
  const double in_place = median_seconds([&] {
    check_petsc(DMLocalToLocalBegin(mesh, local, INSERT_VALUES, local));
    check_petsc(DMLocalToLocalEnd(mesh, local, INSERT_VALUES, local));
  });
  check_petsc(VecDestroy(&global));
  check_petsc(VecDestroy(&local));
  check_petsc(DMDestroy(&mesh));
  check_petsc(PetscFinalize());
  Problem::report_peer(state, in_place, problem.measure_keel(state));
}
BENCHMARK(beside_petsc<2>)->Name("halo/2d_beside_petsc/double")->Arg(64)->Arg(256)->Arg(2048)->Apply(measured);
BENCHMARK(beside_petsc<3>)->Name("halo/3d_beside_petsc/double")->Arg(32)->Arg(128)->Apply(measured);

}  // namespace
}  // namespace keel::perf
