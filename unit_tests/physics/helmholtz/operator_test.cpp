#include <keel/physics/helmholtz/box_mesh.hpp>

#include "vectors.hpp"

namespace keel::helmholtz::test {
namespace {

/// The lower third is Cartesian, and the rest is not.
CellMesh mixed_box(int dim, int degree, double scale = 1) {
  return moved(without_boundary(box_mesh(Exec(), world(), {dim, {7, 6, 5}}, degree)), 2, [&](double* p) {
    p[1] += std::max(p[0] - 0.4, 0.0) * (0.3 + std::max(p[1] - 0.5, 0.0) * (0.5 + p[2]));
    for (int c = 0; c < 3; ++c) p[c] *= scale;
  });
}

int cells_of(const Operator<double>& op, CellKind kind) { return global_sum(world(), op.loop().cells(kind)); }

struct PlainPeak {
  KOKKOS_FUNCTION double operator()(double x, double y, double z) const {
    return 10 / (0.05 + 2 * (x * x + y * y + z * z));
  }
};

TEST(HelmholtzOperator, FunctorViewAndConstantAgreeWithoutNewSetUp) {
  const Exec exec;
  const CellMesh mesh = mixed_box(3, 2);
  const auto u = at_nodes(exec, mesh, Wave{});
  Operator<double> op(exec, world(), mesh);
  const auto result = [&] { return owned_values(op.loop(), applied(op, u)); };
  op.set_coefficient(10);
  const auto constant = result();

  const auto table = at_quadrature_points(exec, mesh, PlainPeak{});
  op.set_coefficient(exec, table);
  const auto stored = result();
  EXPECT_GT(relative_error(stored, constant), 1e-3);
  EXPECT_EQ(copy_to_host(exec, op.coefficient_values(exec, mesh)), copy_to_host(exec, table));
  op.set_coefficient<3, 2>(PeakedCoefficient{});
  EXPECT_LT(relative_error(result(), stored), 1e-13);

  const Kokkos::View<double***, Kokkos::LayoutLeft, MemorySpace> wide("wide", 2, mesh.cells(), 27);
  const auto strided = Kokkos::subview(wide, 1, Kokkos::ALL, Kokkos::ALL);
  Kokkos::deep_copy(wide, 10);
  op.set_coefficient(exec, strided);
  EXPECT_LT(relative_error(result(), constant), 1e-13);
}

TEST(HelmholtzOperator, TakesAFunctorOfPlainNumbers) {
  const Exec exec;
  const CellMesh mesh = mixed_box(2, 1);
  const auto u = at_nodes(exec, mesh, Wave{});
  Operator<double> op(exec, world(), mesh);
  op.set_coefficient(exec, at_quadrature_points(exec, mesh, PeakedCoefficient{}));
  const double stored = energy(op, u);
  op.set_coefficient<2, 1>(PlainPeak{});
  EXPECT_NEAR(energy(op, u), stored, 1e-13 * stored);
}

template <class Real>
double scaled_energy(int dim, double scale, double coefficient) {
  const CellMesh mesh = mixed_box(dim, 2, scale);
  Operator<Real> op(Exec(), world(), mesh);
  EXPECT_EQ(global_sum(world(), op.loop().cells(CellKind::cartesian)), dim == 2 ? 12 : 60);
  op.set_coefficient(Real(coefficient / scale / scale));
  return energy(op, at_nodes<Real>(Exec(), mesh, Wave{scale})) / std::pow(scale, dim - 2);
}

TEST(HelmholtzOperator, DoesNotDependOnTheScaleOfTheMesh) {
  for (const int dim : {2, 3}) {
    const double expected = scaled_energy<double>(dim, 1, 0.01);
    for (const double scale : {1e-20, 3e-7, 1e15}) {
      EXPECT_NEAR(scaled_energy<double>(dim, scale, 0.01), expected, 1e-12 * expected) << scale;
      EXPECT_NEAR(scaled_energy<float>(dim, scale, 0.01), expected, 2e-5 * expected) << scale;
    }
  }
}

struct Abscissa {
  KOKKOS_FUNCTION double operator()(double x, double /*y*/, double /*z*/) const { return x; }
};

TEST(HelmholtzOperator, NoticesACellThatIsAlmostSquare) {
  const CellMesh square = without_boundary(box_mesh(Exec(), world(), {2}, 2));
  for (const double scale : {1.0, 1e-20}) {
    // With u = x, the energy is the area.
    const auto check = [&](CellKind kind, double extra_area, auto offset) {
      const CellMesh mesh = moved(square, 3, [&](double* p) {
        p[1] = scale * (p[1] + 1e-8 * offset(p[0], p[1]));
        p[0] *= scale;
      });
      const Operator<double> op(Exec(), world(), mesh);
      EXPECT_EQ(cells_of(op, kind), 1);
      EXPECT_NEAR(energy(op, at_nodes(Exec(), mesh, Abscissa{})) / scale / scale, 1 + 1e-8 * extra_area, 1e-14);
    };
    check(CellKind::cartesian, 1, [](double, double y) { return y; });
    check(CellKind::affine, 0, [](double x, double) { return x; });
    check(CellKind::multilinear, 0.5, [](double x, double y) { return x * y; });
    check(CellKind::curved, 1.0 / 6, [](double x, double y) { return x * (1 - x) * y; });
  }
}

TEST(HelmholtzOperator, ColouredScatterRepeatsBitForBit) {
  const Exec exec;
  const CellMesh mesh = mixed_box(3, 2);
  const auto u = at_nodes(exec, mesh, Wave{});
  const auto result = [&](Scatter scatter) {
    Operator<double> op(exec, world(), mesh, {scatter});
    op.set_coefficient(10);
    return owned_values(op.loop(), applied(op, u));
  };
  const auto first = result(Scatter::coloured);
  EXPECT_LT(relative_error(first, result(Scatter::atomic)), 1e-13);
  for (int repeat = 0; repeat < 5; ++repeat) EXPECT_EQ(result(Scatter::coloured), first);
}

TEST(HelmholtzOperator, CellsOfOneColourShareNoUnknown) {
  const Exec exec;
  constexpr int batch = 4;
  const CellMesh mesh = box_mesh(exec, world(), {3, {5, 4, 6}}, 2);
  const detail::Schedule schedule = detail::schedule_cells(exec, mesh, {}, batch, /*coloured=*/true);
  const std::vector<int> cells = copy_to_host(exec, schedule.cells), dofs = copy_to_host(exec, mesh.cell_dofs);
  EXPECT_EQ(std::ranges::count_if(cells, [](int cell) { return cell >= 0; }), mesh.cells());
  for (const detail::Segment& segment : schedule.segments) {
    std::vector<int> uses(mesh.local_dofs());
    for (const int cell : std::span(cells).subspan(segment.first_batch * batch, segment.batches * batch)) {
      for (int node = 0; cell >= 0 && node < 27; ++node) ++uses[dofs[27 * cell + node]];
    }
    EXPECT_EQ(std::ranges::max(uses), 1);
  }
}

TEST(HelmholtzOperator, TheEstimatedDiagonalIsExactOnCartesianCells) {
  const Exec exec;
  for (const int dim : {2, 3}) {
    for (const int degree : compiled_degrees()) {
      const CellMesh mesh = box_mesh(exec, world(), {dim, {2, 2, 3}, {0.3, 0.2, 0.7}}, degree);
      Operator<double> op(exec, world(), mesh);
      op.set_coefficient(exec, at_quadrature_points(exec, mesh, PeakedCoefficient{}));
      const auto exact = op.loop().make_vector(exec, "exact"), estimate = op.loop().make_vector(exec, "estimate");
      op.diagonal(exec, exact);
      op.estimate_diagonal(exec, estimate);
      EXPECT_LT(relative_error(owned_values(op.loop(), estimate), owned_values(op.loop(), exact)), 1e-13) << degree;
    }
  }
}

/// (y du/dx, v).
struct Drift {
  template <class Point>
  KOKKOS_FUNCTION void operator()(Point& point) const {
    point.value = point.position[1] * point.gradient[0];
    for (auto& component : point.gradient) component = 0;
  }
};

TEST(HelmholtzCellLoop, RunsAUsersForm) {
  const Exec exec;
  const CellMesh mesh = without_boundary(box_mesh(exec, world(), {2, {5, 4}, {3, 2}}, 2));
  const CellLoop<double> loop(exec, world(), mesh);
  const auto u = at_nodes(exec, mesh, Abscissa{}), v = loop.make_vector(exec, "v");
  loop.apply(exec, loop.bind<2, 2>(Drift{}), u, v);
  EXPECT_NEAR(inner(loop, u, v), 4.5 * 2, 1e-12) << "the integral of x y";
}

TEST(HelmholtzOperator, RefusesWhatCannotBeRight) {
  const Exec exec;
  const Communicator comm = world();
  const CellMesh mesh = box_mesh(exec, comm, {2, {3, 3}}, 2);
  const auto refuses = [&](const std::string& words, const CellMesh& broken) {
    return throws_with(words, [&] { CellLoop<double>(exec, comm, broken); });
  };
  EXPECT_TRUE(refuses("inside out", moved(mesh, 2, [](double* p) { p[0] = -p[0]; })));
  EXPECT_TRUE(refuses("tangled", moved(mesh, 2, [](double* p) { p[0] += p[0] < 0.1 && p[1] > 0.9 ? 0.5 : 0; })));
  EXPECT_TRUE(refuses("tangled", moved(mesh, 2, [](double* p) { p[0] += p[1] > 0.9 ? quiet_nan<double> : 0; })));
  CellMesh broken = mesh;
  broken.degree = 3;
  EXPECT_TRUE(refuses("cell_dofs has 9 columns", broken));
  broken = without_boundary(mesh);
  broken.owned_dofs -= 1;
  EXPECT_TRUE(refuses("cell_dofs has a value outside", broken));
  EXPECT_TRUE(throws_with("too large", [&] { box_mesh(exec, comm, {3, {90000, 90000, 90000}}, 2); }));

  Operator<double> op(exec, comm, mesh);
  const auto u = op.loop().make_vector(exec, "u");
  EXPECT_TRUE(throws_with("same vector", [&] { op.apply(exec, u, u); }));
  EXPECT_TRUE(throws_with("\"short\" has 2 entries", [&] { op.apply(exec, u, Vector<double>("short", 2)); }));
  EXPECT_TRUE(
      throws_with("9 quadrature points", [&] { op.set_coefficient(exec, CellTable<double>("c", mesh.cells(), 4)); }));
  EXPECT_TRUE(throws_with("compiled for degree 1", [&] { op.set_coefficient<2, 1>(PlainPeak{}); }));
}

TEST(GhostExchange, UpdatesAndAddsAroundARing) {
  const Exec exec;
  const Communicator comm = world();
  const int next = (comm.rank() + 1) % comm.size(), last = (comm.rank() + comm.size() - 1) % comm.size();
  // Entries 2 and 3 are both ghosts of entry 1 of the next rank.
  const std::vector<SharedEntries> lists{{.rank = last, .owned = {1, 1}}, {.rank = next, .ghosts = {3, 2}}};
  GhostExchange<int> ghosts(exec, comm, 4, lists);
  const auto values = copy_to_device(exec, "values", std::vector{-1, comm.rank() + 10, 0, 0});
  ghosts.update(exec, values);
  ghosts.add(exec, values);
  EXPECT_EQ(copy_to_host(exec, values), (std::vector{-1, 3 * (comm.rank() + 10), next + 10, next + 10}));
  EXPECT_TRUE(throws_with("which lists 0", [&] { GhostExchange<int>(exec, comm, 4, {lists[1]}); }));
}

}  // namespace
}  // namespace keel::helmholtz::test
