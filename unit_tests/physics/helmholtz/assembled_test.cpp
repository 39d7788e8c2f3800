// Every compiled kernel against a matrix that is assembled entry by entry, with no sum factorisation.
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <keel/physics/helmholtz/box_mesh.hpp>
#include <random>

#include "vectors.hpp"

namespace keel::helmholtz::test {
namespace {

/// Four cells in a row: Cartesian, affine, multilinear and, above degree 1, curved.
CellMesh cells_of_every_kind(const Communicator& comm, int dim, int degree) {
  const CellMesh row = box_mesh(Exec(), comm, {dim, {4, 1, 1}, {4, 0.7, 1.3}}, degree);
  return moved(row, degree + 1, [](double* p) {
    const auto beyond = [&](double x) { return std::max(p[0] - x, 0.0); };
    p[2] *= 1 + 0.1 * beyond(2) * p[1];
    p[1] += 0.3 * beyond(1) + 0.2 * beyond(2) * p[1] + 0.2 * beyond(3) * beyond(3);
  });
}

/// The gradient and the value of each basis function at one point, with the point's weight and coefficient.
struct PointBasis {
  std::array<std::vector<double>, 4> rows;
  double weight, coefficient;
};

template <class Points>
PointBasis basis_at(const CellMesh& mesh, const Points& points, int cell, int q) {
  const int n = mesh.degree + 1, nodes = mesh.nodes_per_cell();
  const QuadratureRule rule = gauss_rule(n);
  const LagrangeTable table(lobatto_points(n), rule.points);
  const std::array point{q % n, q / n % n, q / n / n};
  PointBasis basis{{}, 1, 0};
  basis.rows.fill(std::vector<double>(nodes, 1));
  double jacobian[3][3] = {{}, {}, {0, 0, mesh.dim == 2 ? 1.0 : 0.0}}, position[3] = {};
  for (int i = 0; i < nodes; ++i) {
    const std::array node{i % n, i / n % n, i / n / n};
    for (int row = 0; row < 4; ++row) {
      for (int a = 0; a < mesh.dim; ++a)
        basis.rows[row][i] *= (a == row ? table.slopes : table.values)[point[a] * n + node[a]];
    }
    if (mesh.dim == 2) basis.rows[2][i] = 0;
    for (int c = 0; c < mesh.dim; ++c) {
      position[c] += basis.rows[3][i] * points[(cell * nodes + i) * 3 + c];
      for (int a = 0; a < mesh.dim; ++a) jacobian[a][c] += basis.rows[a][i] * points[(cell * nodes + i) * 3 + c];
    }
  }
  // Gauss-Jordan elimination turns the reference slopes into gradients.
  for (int a = 0; a < mesh.dim; ++a) {
    const double pivot = jacobian[a][a];
    basis.weight *= rule.weights[point[a]] * pivot;
    for (double& entry : jacobian[a]) entry /= pivot;
    for (double& slope : basis.rows[a]) slope /= pivot;
    for (int b = 0; b < mesh.dim; ++b) {
      const double factor = b == a ? 0 : jacobian[b][a];
      for (int c = 0; c < 3; ++c) jacobian[b][c] -= factor * jacobian[a][c];
      for (int i = 0; i < nodes; ++i) basis.rows[b][i] -= factor * basis.rows[a][i];
    }
  }
  basis.coefficient = 10 / (0.05 + 2 * std::inner_product(position, position + 3, position, 0.0));
  return basis;
}

/// Row by row, with the rows and columns of the identity for `fixed`.
std::vector<double> dense_matrix(const CellMesh& mesh, const std::vector<int>& fixed) {
  const std::size_t size = mesh.local_dofs(), nodes = mesh.nodes_per_cell();
  const auto points = copy_to_host(Exec(), sample_positions(Exec(), mesh, lobatto_points(mesh.degree + 1)));
  const auto dofs = copy_to_host(Exec(), mesh.cell_dofs);
  std::vector<double> matrix(size * size);
  for (int cell = 0; cell < mesh.cells(); ++cell) {
    std::vector<PointBasis> bases(nodes);
    for (std::size_t q = 0; q < nodes; ++q) bases[q] = basis_at(mesh, points, cell, int(q));
    for (std::size_t i = 0; i < nodes; ++i) {
      std::vector<double> row(i + 1);
      for (const PointBasis& basis : bases) {
        for (int term = 0; term < 4; ++term) {
          const double factor = basis.weight * (term == 3 ? basis.coefficient : 1) * basis.rows[term][i];
          for (std::size_t j = 0; j <= i; ++j) row[j] += factor * basis.rows[term][j];
        }
      }
      for (std::size_t j = 0; j <= i; ++j) {
        const std::size_t a = dofs[cell * nodes + i], b = dofs[cell * nodes + j];
        matrix[b * size + a] = matrix[a * size + b] += row[j];
      }
    }
  }
  for (const std::size_t dof : fixed) {
    for (std::size_t k = 0; k < size; ++k) matrix[dof * size + k] = matrix[k * size + dof] = k == dof ? 1 : 0;
  }
  return matrix;
}

std::vector<double> sparse_product(const std::vector<double>& dense, const std::vector<double>& u) {
  const int size = int(u.size());
  std::vector<int> starts{0}, columns;
  std::vector<double> values;
  for (std::size_t k = 0; k < dense.size(); ++k) {
    if (dense[k] != 0) {
      columns.push_back(int(k % size));
      values.push_back(dense[k]);
    }
    if ((k + 1) % size == 0) starts.push_back(int(columns.size()));
  }
  const Exec exec;
  const KokkosSparse::CrsMatrix<double, int, Kokkos::Device<Exec, MemorySpace>, void, int> matrix(
      "matrix", size, size, int(values.size()), copy_to_device(exec, "values", values),
      copy_to_device(exec, "starts", starts), copy_to_device(exec, "columns", columns));
  const Vector<double> v("v", size);
  KokkosSparse::spmv("N", 1.0, matrix, copy_to_device(exec, "u", u), 0.0, v);
  return copy_to_host(exec, v);
}

template <class Real>
void expect_matrix(const Communicator& comm, const CellMesh& mesh, const std::vector<double>& matrix,
                   double tolerance) {
  const Exec exec;
  Operator<Real> op(exec, comm, mesh);
  op.set_coefficient(exec, at_quadrature_points<Real>(exec, mesh, PeakedCoefficient{}));
  EXPECT_EQ(op.loop().cells(CellKind::cartesian), 1);
  EXPECT_EQ(op.loop().cells(CellKind::affine), 1);
  EXPECT_EQ(op.loop().cells(CellKind::curved), mesh.degree > 1 ? 1 : 0);

  std::mt19937 random(mesh.degree);
  std::vector<Real> u(mesh.local_dofs());
  for (Real& value : u) value = std::uniform_real_distribution<Real>(-1, 1)(random);
  const auto v = copy_to_host(exec, applied<Real>(op, copy_to_device(exec, "u", u)));
  EXPECT_LT(relative_error(v, sparse_product(matrix, {u.begin(), u.end()})), tolerance);

  const Vector<Real> diagonal = op.loop().make_vector(exec, "diagonal");
  op.diagonal(exec, diagonal);
  std::vector<double> expected(u.size());
  for (std::size_t k = 0; k < u.size(); ++k) expected[k] = matrix[k * u.size() + k];
  EXPECT_LT(relative_error(copy_to_host(exec, diagonal), expected), tolerance);
}

TEST(HelmholtzAssembled, EveryDegreeDimensionKindAndPrecision) {
  if (world().size() > 1) GTEST_SKIP() << "the matrix is assembled on one rank";
  for (const int dim : {2, 3}) {
    for (const int degree : compiled_degrees()) {
      SCOPED_TRACE(concat("degree ", degree, " in ", dim, 'D'));
      CellMesh mesh = cells_of_every_kind(world(), dim, degree);
      std::vector<int> fixed;
      for (int dof = mesh.local_dofs() - 1; dof > mesh.local_dofs() / 2; dof -= 7) fixed.push_back(dof);
      mesh.fixed_dofs = copy_to_device(Exec(), "fixed", fixed);
      const std::vector<double> matrix = dense_matrix(mesh, fixed);
      expect_matrix<double>(world(), mesh, matrix, 1e-12);
      expect_matrix<float>(world(), mesh, matrix, 1e-5);
    }
  }
}

}  // namespace
}  // namespace keel::helmholtz::test
