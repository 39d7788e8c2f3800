#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <keel/io/helmholtz/gmsh.hpp>
#include <keel/physics/helmholtz/forest.hpp>
#include <support/traffic.hpp>

#include "problems.hpp"

namespace keel::helmholtz::bench {
namespace {

constexpr int cube_refinements = is_gpu<Exec> ? 6 : 5;

Forest refined(const CoarseMesh& coarse, int times) {
  Forest forest(world(), coarse);
  forest.refine(times);
  return forest;
}

Forest unit_cube() { return refined(coarse_box({}), cube_refinements); }
Forest prime_box() {
  return refined(coarse_box({3, is_gpu<Exec> ? std::array{61, 59, 53} : std::array{31, 29, 23}}), 0);
}
Forest unit_square() { return refined(coarse_box({2}), cube_refinements + 4); }

void time_forest(benchmark::State& state, const Forest& forest, bool deforms) {
  const Kokkos::Timer timer;
  const CellMesh mesh = forest.cell_mesh(Exec(), int(state.range(0)));
  state.counters["mesh_s"] = timer.seconds();
  const std::vector<HangingCode> codes = copy_to_host(Exec(), mesh.hanging);
  state.counters["hanging_cells"] = double(std::ssize(codes) - std::ranges::count(codes, 0)) / mesh.cells();
  time_functor(state, deforms ? deformed(mesh) : mesh);
}

void regular(benchmark::State& state) { time_forest(state, unit_cube(), state.range(1) != 0); }

/// A ball about the centre is split once more.
Forest with_hanging_nodes() {
  Forest forest = refined(coarse_box({3, {3, 3, 3}}), cube_refinements - 2);
  forest.refine_where([](const Point& m) { return std::hypot(m[0] - 0.5, m[1] - 0.5, m[2] - 0.5) < 0.36; });
  return forest;
}

/// Gmsh's tetrahedra, split into hexahedra. KEEL_MESH names another file, which is not refined.
Forest ball() {
  if (const char* other = std::getenv("KEEL_MESH")) return refined(read_gmsh(other), 0);
  const char* sources = std::getenv("KEEL_SOURCE_DIR");
  const auto path =
      concat(sources ? sources : KEEL_SOURCE_DIR, "/unit_tests/physics/helmholtz/data/meshes/ball_v41_binary.msh");
  return refined(read_gmsh(path), cube_refinements - 3);
}

void hanging(benchmark::State& state) { time_forest(state, with_hanging_nodes(), state.range(1) != 0); }
void unstructured(benchmark::State& state) { time_forest(state, ball(), false); }

/// Every node of the cube is moved, so each point has a Jacobian of its own.
void curved(benchmark::State& state) {
  Forest forest = refined(coarse_box({3, {3, 3, 3}}), cube_refinements - 2);
  forest.set_map([](const Point& x) { return Point{x[0] + 0.1 * x[1] * x[1], x[1] + 0.1 * x[2] * x[2], x[2]}; });
  time_forest(state, forest, false);
}

/// From zero to a relative residual of 1e-9.
void multigrid(benchmark::State& state, Forest (*make_forest)()) {
  const Exec exec;
  Kokkos::Timer timer;
  const std::vector<MeshLevel> levels = make_forest().levels(exec, int(state.range(0)));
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
    state.counters["cg_iterations"] = solver.solve(exec, b, u).iterations;
  };
  solve();
  const auto residual = op.loop().make_vector(exec, "residual");
  op.apply(exec, u, residual);
  KokkosBlas::axpy(-1.0, b, residual);
  const auto square = [&](const auto& x) { return detail::dot(exec, world(), mesh.owned_dofs, x, x); };
  if (!(square(residual) < 1e-16 * square(b))) return state.SkipWithError("wrong solution");

  const auto dofs = double(global_sum(world(), std::int64_t(mesh.owned_dofs)));
  state.counters["MDoF/s"] = 1e-6 * dofs / perf::measure(state, solve, 3);
  state.counters["MDoF"] = 1e-6 * dofs;
  state.counters["bytes/DoF"] = double(global_sum(world(), op.bytes() + solver.bytes())) / dofs + 2 * sizeof(double);
}

/// A cube of Q4 cells on each rank, with the argument's cells along its side.
void weak_scaling(benchmark::State& state) {
  const Exec exec;
  const int side = int(state.range(0)), ranks = world().size();
  CellMesh mesh = box_mesh(exec, world(), {3, {side, side, side * ranks}, {1, 1, 1.0 * ranks}}, 4);
  mesh.fixed_dofs = {};
  Operator<double> op(exec, world(), mesh);
  op.set_coefficient(1);
  const auto u = op.loop().make_vector(exec, "u"), v = op.loop().make_vector(exec, "v");
  Kokkos::deep_copy(exec, u, 1);
  const auto apply = [&] { op.apply(exec, u, v); };
  apply();
  const double volume = detail::dot(exec, world(), mesh.owned_dofs, u, v);
  if (!(std::abs(volume - ranks) < 1e-8)) return state.SkipWithError("wrong energy");
  perf::measure_with_traffic(state, apply);
  perf::measure_alone(state, apply);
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
BENCHMARK(unstructured)->ArgName("p")->Arg(2)->Arg(4)->Apply(perf::measured);
BENCHMARK(curved)->ArgName("p")->Arg(4)->Apply(perf::measured);
BENCHMARK_CAPTURE(multigrid, cube, unit_cube)->ArgName("p")->Arg(2)->Arg(3)->Arg(4)->Apply(perf::measured);
BENCHMARK_CAPTURE(multigrid, square, unit_square)->ArgName("p")->Arg(3)->Apply(perf::measured);
BENCHMARK_CAPTURE(multigrid, unrefined, prime_box)->ArgName("p")->Arg(4)->Apply(perf::measured);
BENCHMARK_CAPTURE(multigrid, hanging, with_hanging_nodes)->ArgName("p")->Arg(4)->Apply(perf::measured);
BENCHMARK_CAPTURE(multigrid, ball, ball)->ArgName("p")->Arg(4)->Apply(perf::measured);
BENCHMARK(weak_scaling)->Name("weak/helmholtz")->Arg(is_gpu<Exec> ? 64 : 24)->Apply(perf::measured);
BENCHMARK(cg_iteration)->ArgName("fused")->Arg(0)->Arg(1)->Apply(perf::measured);

}  // namespace
}  // namespace keel::helmholtz::bench
