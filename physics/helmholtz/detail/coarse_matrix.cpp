#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <keel/physics/helmholtz/detail/coarse_matrix.hpp>
#include <keel/physics/helmholtz/detail/dof_layout.hpp>

namespace keel::helmholtz::detail {
namespace {

using CoarseMatrix = KokkosSparse::CrsMatrix<float, int, Kokkos::Device<Exec, MemorySpace>, void, int>;

struct MatrixEntry {
  int row, column;
  float value;
};

/// Lists the entries of each cell's matrix. Those of fixed unknowns are zero.
struct CellAssembler {
  CellMap map;
  int dim;
  /// The two Gauss points.
  double points[2];
  AnyView<const int**> dofs;
  Vector<const HangingCode> hanging;
  Vector<const float> coefficients, is_fixed;
  Vector<MatrixEntry> entries;

  KOKKOS_FUNCTION void operator()(std::int64_t cell) const {
    const int n = 1 << dim;
    const double half_interval[8] = {1, 0, 0.5, 0.5, 0.5, 0.5, 0, 1};
    double matrix[8][8] = {};
    for (int q = 0; q < n; ++q) {
      const MappedPoint point = map(cell, NodeIndex::of(q, 2));
      // Rows 0 to 2 hold each basis function's gradient, and row 3 its value.
      double basis[4][8] = {};
      for (int v = 0; v < n; ++v) evaluate(point, q, v, basis);
      for (auto& row : basis) resolve_cell(row, hanging.size() > 0 ? hanging(cell) : 0, dim, 2, true, half_interval);
      const double weight = point.determinant() / n;
      for (int i = 0; i < n; ++i) {
        for (int j = 0; j < n; ++j) {
          for (int c = 0; c < 4; ++c)
            matrix[i][j] += weight * (c < 3 ? 1 : coefficients(cell)) * basis[c][i] * basis[c][j];
        }
      }
    }
    for (int k = 0; k < n * n; ++k) {
      const int row = dofs(cell, k / n), column = dofs(cell, k % n);
      entries(cell * n * n + k) = {row, column, is_fixed(row) + is_fixed(column) > 0 ? 0 : float(matrix[k / n][k % n])};
    }
  }

  KOKKOS_FUNCTION void evaluate(const MappedPoint& point, int q, int v, double (&basis)[4][8]) const {
    const auto factor = [&](int a) { return a >= dim ? 1 : points[((q ^ v) >> a & 1) == 0 ? 1 : 0]; };
    basis[3][v] = factor(0) * factor(1) * factor(2);
    for (int c = 0; c < dim; ++c) {
      // Cramer's rule for the gradient's component c.
      MappedPoint replaced = point;
      for (int a = 0; a < dim; ++a) replaced.tangent[a][c] = ((v >> a & 1) != 0 ? 1 : -1) * basis[3][v] / factor(a);
      basis[c][v] = replaced.determinant() / point.determinant();
    }
  }
};

CoarseMatrix sum_entries(const Exec& exec, int size, const std::vector<MatrixEntry>& entries) {
  std::vector<std::vector<std::pair<int, double>>> rows(size);
  for (const MatrixEntry& entry : entries) {
    if (entry.value == 0) continue;
    auto& row = rows[entry.row];
    const auto known = std::find_if(row.begin(), row.end(), [&](const auto& e) { return e.first == entry.column; });
    (known == row.end() ? row.emplace_back(entry.column, 0) : *known).second += entry.value;
  }
  std::vector<int> starts{0}, columns;
  std::vector<float> values;
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      columns.push_back(column);
      values.push_back(float(value));
    }
    if (columns.size() >= std::size_t(std::numeric_limits<int>::max()))
      throw InputError("the coarse mesh is too large");
    starts.push_back(int(columns.size()));
  }
  return {"keel::Multigrid::coarse_matrix",
          size,
          size,
          int(values.size()),
          copy_to_device(exec, "keel::Multigrid::coarse_values", values),
          copy_to_device(exec, "keel::Multigrid::coarse_rows", starts),
          copy_to_device(exec, "keel::Multigrid::coarse_columns", columns)};
}

template <class Matrix>
void multiply(const Exec& exec, const Matrix& matrix, const Vector<const float>& u, const Vector<float>& v) {
  if constexpr (kernels_take_instance) {
    KokkosSparse::spmv(exec, "N", 1.0F, matrix, u, 0.0F, v);
  } else {
    KokkosSparse::spmv("N", 1.0F, matrix, u, 0.0F, v);
  }
}

}  // namespace

AssembledOperator assemble(const Exec& exec, const CellMesh& mesh, const CellLoop<float>& loop,
                           const Vector<const float>& coefficients) {
  const Vector<const float> is_fixed = mark_fixed(exec, mesh, loop.ghosts());
  const CoarseMatrix matrix = loop.comm().collectively([&] {
    const std::vector<double> points = gauss_rule(2).points;
    const auto listed =
        allocate<Vector<MatrixEntry>>(exec, "keel::Multigrid::entries", std::size_t(mesh.cells()) << 2 * mesh.dim);
    Kokkos::parallel_for("keel::Multigrid::assemble", index_range(exec, mesh.cells()),
                         CellAssembler{CellMap(exec, mesh, points),
                                       mesh.dim,
                                       {points[0], points[1]},
                                       mesh.cell_dofs,
                                       mesh.hanging,
                                       coefficients,
                                       is_fixed,
                                       listed});
    std::vector<MatrixEntry> entries = copy_to_host(exec, listed);
    for (const int dof : copy_to_host(exec, loop.fixed_dofs())) entries.push_back({dof, dof, 1});
    return sum_entries(exec, mesh.local_dofs(), entries);
  });
  const auto apply = [matrix, loop](const Exec& on, const Vector<float>& u, const Vector<float>& v) {
    loop.ghosts().update(on, u);
    if (matrix.numRows() > 0) multiply(on, matrix, u, v);
    loop.ghosts().add(on, v);
  };
  return {apply, 8 * std::size_t(matrix.nnz()) + 4 * std::size_t(matrix.numRows())};
}

}  // namespace keel::helmholtz::detail
