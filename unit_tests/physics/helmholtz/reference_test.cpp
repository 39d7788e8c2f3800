// The tables of data/README.md.
#include <keel/io/helmholtz/gmsh.hpp>
#include <keel/physics/helmholtz/forest.hpp>
#include <support/reference.hpp>

#include "vectors.hpp"

namespace keel::helmholtz::test {
namespace {

using testing::CsvTable;

CsvTable table_of(const std::string& name) { return CsvTable(testing::test_file("physics/helmholtz/data/" + name)); }

/// A word and its numbers.
struct Rule {
  std::string name;
  std::vector<double> n;

  explicit Rule(const std::string& text) {
    std::istringstream words(text);
    words >> name;
    for (double number = 0; words >> number;) n.push_back(number);
  }

  bool selects(const Forest& forest, const Leaf& leaf) const {
    if (name == "all") return true;
    const Point m = forest.position(leaf, {0.5, 0.5, 0.5}), d{n[0] - m[0], n[1] - m[1], n[2] - m[2]};
    if (name == "wave") return std::sin(n[0] * m[0] + n[1] * m[1] + n[2] * m[2]) > n[3];
    if (name == "point") return std::max({std::abs(d[0]), std::abs(d[1]), std::abs(d[2])}) < 0.5 / (1 << leaf.level);
    const double distance = std::hypot(d[0], d[1], d[2]);
    return name == "ball" ? distance < n[3] : distance > n[3] && distance < n[4];
  }

  Point operator()(const Point& s) const {
    if (name == "affine") {
      const auto row = [&](int r) { return std::inner_product(s.begin(), s.end(), n.begin() + 3 * r, 0.0); };
      return {row(0), row(1), row(2)};
    }
    const double r = n[0] + (n[1] - n[0]) * s[0], phi = n[2] * s[1], t = n[3] * s[2];
    return {r * std::cos(phi) * std::cos(t), r * std::sin(phi) * std::cos(t), r * std::sin(t)};
  }
};

Forest forest_of(const CsvTable& cases, std::size_t row) {
  const std::array encodings{"_v22_ascii.msh", "_v22_binary.msh", "_v41_ascii.msh", "_v41_binary.msh"};
  const std::string source = cases.text("source", row);
  Forest forest(world(),
                source == "cube"
                    ? coarse_box({int(cases.number("dim", row))})
                    : read_gmsh(testing::test_file("physics/helmholtz/data/meshes/" + source + encodings[row % 4])));
  std::istringstream passes(cases.text("passes", row));
  for (std::string pass; std::getline(passes, pass, ';');) {
    forest.refine_leaves([&, rule = Rule(pass)](const Leaf& leaf) { return rule.selects(forest, leaf); });
  }
  if (cases.text("map", row) != "none") forest.set_map(Rule(cases.text("map", row)));
  return forest;
}

/// Returns the iterations that multigrid took to 1e-9.
int check_row(const CsvTable& values, std::size_t row, const std::vector<MeshLevel>& levels) {
  const Exec exec;
  const Communicator comm = world();
  const CellMesh& mesh = levels.front().mesh;
  const auto expect = [&](const char* column, double value) {
    EXPECT_NEAR(value, values.number(column, row), 1e-10 * std::abs(values.number(column, row))) << column;
  };
  Operator<double> natural(exec, comm, without_boundary(mesh)), fixed(exec, comm, mesh);
  const CellLoop<double>& loop = natural.loop();
  const auto u = at_nodes(exec, mesh, Wave{});
  const double energy_grad = energy(natural, u);
  for (Operator<double>* op : {&natural, &fixed}) {
    op->set_coefficient(10);
    if (values.text("coefficient", row) == "constant") continue;
    op->set_coefficient(exec, at_quadrature_points(exec, mesh, PeakedCoefficient{}));
  }
  const auto au = applied(natural, u), diagonal = loop.make_vector(exec, "diagonal"), w = loop.make_vector(exec, "w");
  natural.diagonal(exec, diagonal);
  const std::vector<double> entries = owned_values(loop, diagonal);
  expect("cells", global_sum(comm, mesh.cells()));
  expect("dofs", global_sum(comm, mesh.owned_dofs));
  expect("free_dofs", global_sum(comm, mesh.owned_dofs - fixed.loop().fixed_dofs().extent_int(0)));
  expect("energy", inner(loop, u, au));
  expect("energy_grad", energy_grad);
  expect("energy_mass", inner(loop, u, au) - energy_grad);
  expect("au_norm", std::sqrt(inner(loop, au, au)));
  expect("trace", global_sum(comm, std::accumulate(entries.begin(), entries.end(), 0.0)));

  int iterations = 1;
  const auto count = [&](int iteration, double residual) { iterations = residual > 1e-9 ? iteration + 1 : iterations; };
  Solver<double>(exec, fixed, levels, {.tolerance = 1e-13, .monitor = count})
      .solve(exec, fixed.right_hand_side(exec, 1), w);
  const Integrals integrals = integrate(exec, comm, mesh, w, mesh.degree + 1);
  expect("volume", integrals.volume);
  expect("solution_integral", integrals.integral);
  expect("solution_l2", integrate(exec, comm, mesh, w, mesh.degree + 2).l2_norm);
  return iterations;
}

class HelmholtzReference : public ::testing::TestWithParam<int> {};

TEST_P(HelmholtzReference, Values) {
  const CsvTable cases = table_of("cases.csv"), values = table_of("values.csv");
  const std::string name = cases.text("case", GetParam());
  const Forest forest = forest_of(cases, GetParam());
  std::vector<MeshLevel> levels;
  std::vector<int> iterations;
  for (std::size_t row = 0; row < values.rows(); ++row) {
    const int degree = int(values.number("p", row));
    if (values.text("case", row) != name || !has_degree(degree)) continue;
    SCOPED_TRACE(concat(name, ", degree ", degree, ", ", values.text("coefficient", row)));
    if (levels.empty() || levels.front().mesh.degree != degree) levels = forest.levels(Exec(), degree);
    iterations.push_back(check_row(values, row, levels));
    EXPECT_LE(iterations.back(), 20);
  }
  EXPECT_FALSE(iterations.empty());
  if (world().is_root()) std::cout << name << ": multigrid iterations " << join(iterations, " ") << '\n';
}

constexpr int case_count = 27;
INSTANTIATE_TEST_SUITE_P(Cases, HelmholtzReference, ::testing::Range(0, case_count));

TEST(HelmholtzTables, Step64) {
  EXPECT_EQ(table_of("cases.csv").rows(), case_count);
  if (!has_degree(3)) GTEST_SKIP() << "degree 3 is not compiled";
  const Exec exec;
  const CsvTable table = table_of("step64.csv");
  Forest forest(world(), coarse_box({}));
  for (std::size_t row = 0; row < table.rows(); ++row) {
    forest.refine();
    const CellMesh mesh = forest.cell_mesh(exec, 3);
    Operator<double> op(exec, world(), mesh);
    op.set_coefficient(exec, at_quadrature_points(exec, mesh, PeakedCoefficient{}));
    const auto w = op.loop().make_vector(exec, "w");
    const Solver<double> solver(exec, op, {}, {Preconditioner::none, 1e-12});
    EXPECT_NEAR(solver.solve(exec, op.right_hand_side(exec, 1), w).iterations, table.number("iterations", row), 2);
    EXPECT_EQ(global_sum(world(), mesh.owned_dofs), table.number("dofs", row));
    const double norm = integrate(exec, world(), mesh, w, 5).l2_norm;
    EXPECT_NEAR(norm, table.number("solution_l2", row), 1e-10 * norm);
    EXPECT_NEAR(norm, table.number("published_l2", row), 5e-8);
  }
}

}  // namespace
}  // namespace keel::helmholtz::test
