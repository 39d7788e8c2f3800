// Solves a Helmholtz problem on a box, then writes another operator as a few lines of quadrature-point code.
#include <cstdio>
#include <keel/physics/helmholtz/box_mesh.hpp>
#include <keel/physics/helmholtz/solver.hpp>

namespace hh = keel::helmholtz;

/// (k grad u, grad v) + (b . grad u, v), with k = 1 + x and b = (1, 0).
struct AdvectionDiffusion {
  template <class Point>
  KOKKOS_FUNCTION void operator()(Point& point) const {
    point.value = point.gradient[0];
    for (auto& component : point.gradient) component *= 1 + point.position[0];
  }
};

struct Logarithm {
  KOKKOS_FUNCTION double operator()(double x, double /*y*/, double /*z*/) const { return log(1 + x); }
};

bool run() {
  const hh::Exec exec;
  const keel::Communicator comm(MPI_COMM_WORLD);
  const hh::CellMesh mesh = hh::box_mesh(exec, comm, {.dim = 2, .cells = {32, 32}}, /*degree=*/2);

  // -lap u + c u = 1, with u = 0 on the boundary and c evaluated inside the kernel.
  hh::Operator<double> helmholtz(exec, comm, mesh);
  helmholtz.set_coefficient</*Dim=*/2, /*Degree=*/2>(hh::PeakedCoefficient{});
  const auto u = helmholtz.loop().make_vector(exec, "u");
  const hh::Solver<double> solver(exec, helmholtz, hh::degree_levels(exec, mesh));
  const hh::SolveReport report = solver.solve(exec, helmholtz.right_hand_side(exec, /*source=*/1), u);
  const double norm = hh::integrate(exec, comm, mesh, u, /*points=*/4).l2_norm;

  // The same cell loop runs any other form.
  const hh::CellLoop<double>& loop = helmholtz.loop();
  const auto v = loop.make_vector(exec, "v");
  loop.apply(exec, loop.bind<2, 2>(AdvectionDiffusion{}), hh::at_nodes(exec, mesh, Logarithm{}), v);

  if (comm.is_root()) std::printf("%d iterations, |u| = %.7f\n", report.iterations, norm);
  return std::abs(norm - 0.0272402) < 1e-6;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = run();
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
