#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <keel/io/helmholtz/gmsh.hpp>
#include <keel/physics/helmholtz/forest.hpp>

#include "problems.hpp"

namespace keel::helmholtz::bench {
namespace {

constexpr int cube_refinements = is_gpu<Exec> ? 6 : 5;

Forest refined(const CoarseMesh& coarse, int times) {
  Forest forest(world(), coarse);
  forest.refine(times);
  return forest;
}

void time_forest(benchmark::State& state, const Forest& forest, bool deforms) {
  const Kokkos::Timer timer;
  const CellMesh mesh = forest.cell_mesh(Exec(), int(state.range(0)));
  state.counters["mesh_s"] = timer.seconds();
  const std::vector<HangingCode> codes = copy_to_host(Exec(), mesh.hanging);
  state.counters["hanging_cells"] = 1 - double(std::count(codes.begin(), codes.end(), 0)) / double(codes.size());
  time_functor(state, deforms ? deformed(mesh) : mesh);
}

void regular(benchmark::State& state) {
  time_forest(state, refined(coarse_box({}), cube_refinements), state.range(1) != 0);
}

/// A ball about the centre is split once more.
void hanging(benchmark::State& state) {
  Forest forest = refined(coarse_box({3, {3, 3, 3}}), cube_refinements - 2);
  forest.refine_where([](const Point& m) { return std::hypot(m[0] - 0.5, m[1] - 0.5, m[2] - 0.5) < 0.36; });
  time_forest(state, forest, state.range(1) != 0);
}

/// Gmsh's tetrahedra, split into hexahedra. KEEL_MESH names another file, which is not refined.
void unstructured(benchmark::State& state) {
  const char *other = std::getenv("KEEL_MESH"), *sources = std::getenv("KEEL_SOURCE_DIR");
  const auto ball =
      concat(sources ? sources : KEEL_SOURCE_DIR, "/unit_tests/physics/helmholtz/data/meshes/ball_v41_binary.msh");
  time_forest(state, refined(read_gmsh(other ? other : ball), other ? 0 : cube_refinements - 3), false);
}

/// From zero to a relative residual of 1e-9.
void multigrid(benchmark::State& state) {
  const Exec exec;
  Kokkos::Timer timer;
  const std::vector<MeshLevel> levels = refined(coarse_box({}), cube_refinements).levels(exec, 4);
  state.counters["mesh_s"] = timer.seconds();
  const CellMesh& mesh = levels.front().mesh;
  timer.reset();
  Operator<double> op(exec, world(), mesh);
  op.set_coefficient(exec, at_quadrature_points(exec, mesh, PeakedCoefficient{}));
  const Solver<double> solver(exec, op, levels, {.tolerance = 1e-9});
  const auto b = op.right_hand_side(exec, 1), u = op.loop().make_vector(exec, "u");
  state.counters["set_up_s"] = timer.seconds();

  const auto solve = [&] {
    Kokkos::deep_copy(exec, u, 0);
    state.counters["iterations"] = solver.solve(exec, b, u).iterations;
  };
  const auto dofs = double(global_sum(world(), std::int64_t(mesh.owned_dofs)));
  state.counters["MDoF/s"] = 1e-6 * dofs / perf::measure(state, solve, 3);
  state.counters["MDoF"] = 1e-6 * dofs;
  state.counters["bytes/DoF"] = double(global_sum(world(), op.bytes() + solver.bytes())) / dofs + 2 * sizeof(double);
  if (std::abs(integrate(exec, world(), mesh, u, 6).l2_norm - 0.0205261) > 1e-7) state.SkipWithError("wrong solution");
}

/// One iteration of plain conjugate gradients: the solver's fused passes, or the same on Kokkos Kernels' BLAS.
void cg_iteration(benchmark::State& state) {
  constexpr int iterations = 20;
  const Exec exec;
  const CellMesh mesh = cube(large, 4);
  Operator<double> op(exec, world(), mesh);
  op.set_coefficient(10);
  const auto make = [&] { return at_nodes(exec, mesh, Sine{}); };
  const auto x = make(), r = make(), p = make(), q = make();
  const Solver<double> solver(exec, op, {}, {Preconditioner::none, 1e-30, iterations});
  const auto fused = [&] {
    try {
      solver.solve(exec, r, x);
    } catch (const NotConverged&) {  // NOLINT(bugprone-empty-catch): it is meant to stop early
    }
  };
  const auto blas = [&] {
    double previous = KokkosBlas::dot(r, r);
    for (int k = 0; k < iterations; ++k) {
      op.apply(exec, p, q);
      const double alpha = previous / KokkosBlas::dot(p, q);
      KokkosBlas::axpy(alpha, p, x);
      KokkosBlas::axpy(-alpha, q, r);
      const double current = KokkosBlas::dot(r, r);
      KokkosBlas::axpby(1.0, r, current / std::exchange(previous, current), p);
    }
  };
  const double seconds = state.range(0) != 0 ? perf::measure(state, fused, 3) : perf::measure(state, blas, 3);
  state.counters["us/iteration"] = 1e6 * seconds / iterations;
}

BENCHMARK(regular)->ArgNames({"p", "deformed"})->ArgsProduct({{4}, {0, 1}})->Apply(perf::measured);
BENCHMARK(hanging)->ArgNames({"p", "deformed"})->ArgsProduct({{4}, {0, 1}})->Apply(perf::measured);
BENCHMARK(unstructured)->ArgName("p")->Arg(4)->Apply(perf::measured);
BENCHMARK(multigrid)->Apply(perf::measured);
BENCHMARK(cg_iteration)->ArgName("fused")->Arg(0)->Arg(1)->Apply(perf::measured);

}  // namespace
}  // namespace keel::helmholtz::bench
