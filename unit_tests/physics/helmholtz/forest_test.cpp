#include <keel/physics/helmholtz/forest.hpp>
#include <map>
#include <random>

#include "vectors.hpp"

namespace keel::helmholtz::test {
namespace {

struct Solved {
  SolveReport report;
  Integrals integrals;
  std::vector<double> values;
};

template <class Coefficient>
Solved solve_on(const Forest& forest, int degree, const Coefficient& coefficient, double tolerance,
                Scatter scatter = Scatter::atomic) {
  const Exec exec;
  const std::vector<MeshLevel> levels = forest.levels(exec, degree);
  Operator<double> op(exec, world(), levels[0].mesh, {scatter});
  op.set_coefficient(exec, at_quadrature_points(exec, levels[0].mesh, coefficient));
  const auto u = op.loop().make_vector(exec, "u");
  const SolveReport report =
      Solver<double>(exec, op, levels, {.tolerance = tolerance}).solve(exec, op.right_hand_side(exec, 1), u);
  return {report, integrate(exec, world(), levels[0].mesh, u, degree + 2), copy_to_host(exec, u)};
}

/// `inside` in a ball about the origin.
struct Jump {
  double inside, outside;

  KOKKOS_FUNCTION double operator()(double x, double y, double z) const {
    return x * x + y * y + z * z < 0.4 ? inside : outside;
  }
};

Forest random_forest(int dim, unsigned seed, double scale = 1) {
  Forest forest(world(), coarse_box({dim, {3, 2, 2}, {scale, scale, scale}}));
  for (int pass = 0; pass < 5 - dim; ++pass) {
    forest.refine_leaves([&](const Leaf& leaf) {
      std::seed_seq sequence{int(seed), leaf.tree, leaf.level, leaf.at[0], leaf.at[1], leaf.at[2]};
      return std::minstd_rand(sequence)() % 4 == 0;
    });
  }
  return forest;
}

TEST(HelmholtzMultigrid, TakesAtMostSevenIterationsOnTheCube) {
  Forest forest(world(), coarse_box({}));
  forest.refine();
  for (int refinements = 2; refinements <= 4; ++refinements) {
    forest.refine();
    for (int degree = 2; degree <= (refinements < 4 ? 6 : 3); ++degree) {
      if (!has_degree(degree)) continue;
      EXPECT_LE(solve_on(forest, degree, PeakedCoefficient{}, 1e-9).report.iterations, 7)
          << degree << ' ' << refinements;
    }
  }
}

TEST(HelmholtzMultigrid, CopesWithJumpsSignsAndScales) {
  const Forest forest = random_forest(3, 1);
  EXPECT_LE(solve_on(forest, 2, Jump{1e8, 0}, 1e-9).report.iterations, 100);
  EXPECT_LE(solve_on(forest, 2, Jump{-25, -10}, 1e-9).report.iterations, 20);
  EXPECT_TRUE(throws_with("the coefficient is too negative", [&] { solve_on(forest, 2, Jump{-1e3, 1}, 1e-9); }));
  const Solved plain = solve_on(forest, 2, Jump{0, 0}, 1e-12),
               tiny = solve_on(random_forest(3, 1, 1e-20), 2, Jump{0, 0}, 1e-12);
  EXPECT_NEAR(tiny.report.iterations, plain.report.iterations, 1);
  EXPECT_NEAR(tiny.integrals.integral * 1e100, plain.integrals.integral, 1e-12);
}

TEST(HelmholtzMultigrid, ColouredSolveRepeatsBitForBit) {
  const auto solve = [] {
    return solve_on(random_forest(3, 2), 2, PeakedCoefficient{}, 1e-9, Scatter::coloured).values;
  };
  EXPECT_EQ(solve(), solve());
}

TEST(HelmholtzForest, ColoursHoldAcrossHangingNodes) {
  for (const int dim : {2, 3}) {
    const CellMesh mesh = random_forest(dim, 4).cell_mesh(Exec(), 3);
    const std::vector<int> colours = detail::colour_cells(Exec(), mesh), dofs = copy_to_host(Exec(), mesh.cell_dofs);
    std::map<std::pair<int, int>, int> holders;
    for (int k = 0; k < std::ssize(dofs); ++k) {
      const int cell = k / mesh.nodes_per_cell();
      ASSERT_EQ(holders.emplace(std::pair(colours[cell], dofs[k]), cell).first->second, cell);
    }
  }
}

struct Slope {
  KOKKOS_FUNCTION double operator()(double x, double y, double z) const { return 1 + x - 2 * y + 3 * z; }
};

TEST(HelmholtzForest, RandomCurvedMeshesHoldALinearFunctionAcrossHangingNodes) {
  const Exec exec;
  for (const int dim : {2, 3}) {
    for (const int degree : compiled_degrees()) {
      Forest forest = random_forest(dim, degree);
      // At these degrees a GPU has another kernel for many cells.
      while (is_gpu<Exec> && dim == 3 && (degree == 3 || degree == 4) && forest.cells() < 5000) forest.refine();
      forest.set_map(
          [](const Point& p) { return Point{p[0] + 0.1 * std::sin(3 * p[1] + p[2]), p[1] + 0.1 * p[0] * p[0], p[2]}; });
      const CellMesh mesh = without_boundary(forest.cell_mesh(exec, degree));
      const Operator<double> op(exec, world(), mesh);
      const auto u = at_nodes(exec, mesh, Slope{});
      const double laplacian = energy(op, u), volume = integrate(exec, world(), mesh, u, degree + 1).volume;
      EXPECT_NEAR(laplacian, (dim == 2 ? 5 : 14) * volume, 1e-9) << "degree " << degree << " in " << dim << 'D';
    }
  }
}

/// A box whose vertices are numbered at random, and which is twisted so that its cells' axes disagree.
CoarseMesh scrambled_box(int dim, unsigned seed) {
  const CoarseMesh box = coarse_box({dim, {5, 3, 2}});
  std::vector<int> numbers(box.vertices.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(seed));
  CoarseMesh mesh{dim, box.vertices, box.cells};
  for (int& vertex : mesh.cells) vertex = numbers[vertex];
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const auto [x, y, z] = box.vertices[k];
    const double across = (1 + y) * std::sin(3 * x);
    mesh.vertices[numbers[k]] = {(1 + y) * std::cos(3 * x), dim == 2 ? across : across + z, dim == 2 ? 0 : z - across};
  }
  return mesh;
}

TEST(HelmholtzForest, UniformTreesGiveTheSameSpaceAsThoseOfP4est) {
  for (const int dim : {2, 3}) {
    for (int degree = 1; degree <= 4 && has_degree(degree); ++degree) {
      Forest uniform(world(), scrambled_box(dim, degree)), adaptive(world(), scrambled_box(dim, degree));
      uniform.refine();
      adaptive.refine_leaves([](const Leaf& leaf) { return leaf.tree == 7; });
      adaptive.refine_leaves([](const Leaf& leaf) { return leaf.level == 0; });
      for (Forest* forest : {&uniform, &adaptive}) forest->refine(degree <= 2 ? 1 : 0);
      const auto dofs = [&](const Forest& of) { return global_sum(world(), of.cell_mesh(Exec(), degree).owned_dofs); };
      EXPECT_EQ(dofs(uniform), dofs(adaptive));
      EXPECT_NEAR(solve_on(uniform, degree, PeakedCoefficient{}, 1e-12).integrals.integral,
                  solve_on(adaptive, degree, PeakedCoefficient{}, 1e-12).integrals.integral, 1e-11);
    }
  }
}

TEST(HelmholtzForest, ACoarsestLevelOfManyCellsStaysMatrixFree) {
  const int rows = 151 * world().size();
  Forest forest(world(), coarse_box({2, {211, rows}, {1, rows / 211.0}}));
  forest.fix_only({"xmin"});
  const Solved solved = solve_on(forest, 2, Jump{0, 0}, 1e-9);
  EXPECT_LE(solved.report.iterations, 20);
  EXPECT_NEAR(solved.integrals.integral / solved.integrals.volume, 1.0 / 3, 1e-9);
}

TEST(HelmholtzForest, GroupsChooseTheFixedBoundary) {
  // -u'' = 1 with u(0) = 0 and u'(1) = 0 has the integral 1/3.
  Forest forest = random_forest(3, 3);
  forest.fix_only({"ymin"});
  EXPECT_NEAR(solve_on(forest, 2, Jump{0, 0}, 1e-12).integrals.integral, 1.0 / 3, 1e-11);
  forest.fix_only({"5", "zmax"});
  EXPECT_NEAR(solve_on(forest, 2, Jump{0, 0}, 1e-12).integrals.integral, 1.0 / 12, 1e-11);
  forest.fix_only({});
  EXPECT_NEAR(solve_on(forest, 2, Jump{4, 4}, 1e-12).integrals.integral, 0.25, 1e-11);
  EXPECT_NEAR(solve_on(forest, 2, Jump{1e-7, 1e-7}, 1e-9).integrals.integral, 1e7, 100);
  EXPECT_TRUE(throws_with("no boundary is fixed", [&] { solve_on(forest, 2, Jump{0, 0}, 1e-12); }));
  EXPECT_TRUE(throws_with("it has 1 \"xmin\"", [&] { forest.fix_only({"lid"}); }));
}

TEST(HelmholtzForest, RefusesTooMuchRefinement) {
  Forest forest(world(), coarse_box({}));
  EXPECT_TRUE(throws_with("too large", [&] { forest.refine(15); }));
  EXPECT_TRUE(throws_with("cannot be split more than", [&] {
    for (int pass = 0; pass < 40; ++pass)
      forest.refine_leaves([](const Leaf& leaf) { return leaf.at == std::array{0, 0, 0}; });
  }));
}

}  // namespace
}  // namespace keel::helmholtz::test
