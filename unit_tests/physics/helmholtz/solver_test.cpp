#include <keel/physics/helmholtz/box_mesh.hpp>
#include <keel/physics/helmholtz/chebyshev.hpp>

#include "vectors.hpp"

namespace keel::helmholtz::test {
namespace {

/// -lap w + 10 w = 36 w, so `factor` is 1 for the solution and 36 for its source.
struct Manufactured {
  double factor;
  int dim;

  KOKKOS_FUNCTION double operator()(double x, double y, double z) const {
    return factor * sin(dim == 2 ? 5 * x + y + 0.3 : 4 * x + y + 3 * z + 0.3);
  }
};

double manufactured_error(int dim, int degree, int cells) {
  const Exec exec;
  const CellMesh mesh = moved(box_mesh(exec, world(), {dim, {cells, cells, cells}}, degree), 2,
                              [](double* p) { p[0] += 0.2 * p[0] * p[1]; });
  Operator<double> op(exec, world(), mesh);
  op.set_coefficient(10);
  const Manufactured exact{1, dim};
  const auto b =
      op.right_hand_side(exec, at_quadrature_points(exec, mesh, Manufactured{36, dim}), at_nodes(exec, mesh, exact));
  const auto u = op.loop().make_vector(exec, "u");
  Solver<double>(exec, op, {}, {.tolerance = 1e-14}).solve(exec, b, u);

  const int n = degree + 2;
  const QuadratureRule rule = gauss_rule(n);
  const auto values = copy_to_host(exec, sample_values(exec, mesh, u, rule.points));
  const auto at = copy_to_host(exec, sample_positions(exec, mesh, rule.points));
  double sum = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double weight = rule.weights[k % n] * rule.weights[k / n % n] * (dim == 3 ? rule.weights[k / n / n % n] : 1);
    sum += weight * std::pow(values[k] - exact(at[3 * k], at[3 * k + 1], at[3 * k + 2]), 2);
  }
  return std::sqrt(global_sum(world(), sum) / std::pow(cells, dim));
}

TEST(HelmholtzSolver, ConvergesWithOrderDegreePlusOne) {
  for (const int dim : {2, 3}) {
    for (const int degree : compiled_degrees()) {
      const int cells = degree < 3 ? 6 : degree < 5 ? 3 : 2;
      const double order =
          std::log2(manufactured_error(dim, degree, cells) / manufactured_error(dim, degree, 2 * cells));
      EXPECT_NEAR(order, degree + 1, 0.3) << "degree " << degree << " in " << dim << 'D';
    }
  }
}

template <class Real>
struct SmallProblem {
  Exec exec;
  CellMesh mesh = box_mesh(exec, world(), {2, {12, 9}}, 2);
  Operator<Real> op{exec, world(), mesh};
  Vector<Real> u = op.loop().make_vector(exec, "u");

  SolveReport solve(double coefficient, const SolverOptions& options, double source = 1) {
    op.set_coefficient(Real(coefficient));
    return Solver<Real>(exec, op, {}, options).solve(exec, op.right_hand_side(exec, Real(source)), u);
  }
};

TEST(HelmholtzSolver, PreconditionersAndPrecisionsAgree) {
  SmallProblem<double> jacobi, chebyshev;
  const int slow = jacobi.solve(10, {Preconditioner::jacobi, 1e-13}).iterations;
  EXPECT_LT(chebyshev.solve(10, {Preconditioner::chebyshev, 1e-13}).iterations, slow / 2);
  EXPECT_LT(relative_error(copy_to_host(Exec(), chebyshev.u), copy_to_host(Exec(), jacobi.u)), 1e-11);
  SmallProblem<float> single;
  single.solve(10, {.tolerance = 1e-6});
  EXPECT_LT(relative_error(copy_to_host(Exec(), single.u), copy_to_host(Exec(), jacobi.u)), 1e-4);
}

TEST(HelmholtzSolver, MultigridCopesWithACellThatIsNearlyFlatAtACorner) {
  if (!has_degree(8)) GTEST_SKIP() << "degree 8 is not compiled";
  const Exec exec;
  const CellMesh mesh = moved(without_boundary(box_mesh(exec, world(), {2}, 8)), 2, [](double* p) {
    if (p[0] * p[1] > 0.5) std::tie(p[0], p[1]) = std::pair(0.301, 0.701);
    std::tie(p[0], p[1]) = std::pair(p[0] + 5 * p[1], 0.01 * p[1]);
  });
  Operator<double> op(exec, world(), mesh);
  op.set_coefficient(1e5);
  const auto u = op.loop().make_vector(exec, "u");
  op.estimate_diagonal(exec, u);
  EXPECT_FALSE(is_positive(exec, op.loop(), u)) << "the estimate should fail here";
  Kokkos::deep_copy(u, 0);
  Solver<double>(exec, op, degree_levels(exec, mesh)).solve(exec, op.right_hand_side(exec, 1e5), u);
  EXPECT_LT(relative_error(owned_values(op.loop(), u), std::vector<double>(mesh.owned_dofs, 1)), 1e-7);
}

TEST(HelmholtzSolver, StartsFromTheGuess) {
  SmallProblem<double> problem;
  problem.solve(10, {.tolerance = 1e-12});
  EXPECT_EQ(problem.solve(10, {.tolerance = 1e-10}).iterations, 0);
  EXPECT_EQ(problem.solve(10, {}, 0).iterations, 0);
  EXPECT_EQ(inner(problem.op.loop(), problem.u, problem.u), 0);
}

TEST(HelmholtzSolver, NotConvergingIsAnError) {
  EXPECT_TRUE(
      throws_with<NotConverged>("in 3 iterations", [] { SmallProblem<double>().solve(10, {.max_iterations = 3}); }));
  EXPECT_TRUE(throws_with("not positive definite", [] { SmallProblem<double>().solve(-100, {}); }));
  EXPECT_TRUE(throws_with("right-hand side is", [] { SmallProblem<double>().solve(1, {}, quiet_nan<double>); }));
  EXPECT_TRUE(throws_with("too small to square", [] { SmallProblem<double>().solve(1, {}, 1e-200); }));
  EXPECT_GT(SmallProblem<double>().solve(-19, {}).iterations, 0) << "the least eigenvalue of the Laplacian is 19.7";
}

}  // namespace
}  // namespace keel::helmholtz::test
