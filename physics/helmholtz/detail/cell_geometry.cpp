#include <keel/core/error.hpp>
#include <keel/physics/helmholtz/detail/cell_geometry.hpp>
#include <keel/physics/helmholtz/detail/cell_map.hpp>

namespace keel::helmholtz::detail {
namespace {

/// A cell's vertices, less the first.
struct Vertices {
  double at[8][3] = {};
  int dim;

  KOKKOS_FUNCTION Vertices(const CellMap& map, std::int64_t cell, int dimension) : dim(dimension) {
    const int n = map.points_per_axis();
    for (int v = 0; v < 1 << dim; ++v) {
      const int point = (n - 1) * ((v & 1) + n * (v >> 1 & 1) + n * n * (v >> 2));
      for (int c = 0; c < dim; ++c) at[v][c] = map.offset(cell, point, c);
    }
  }

  KOKKOS_FUNCTION double edge_length(int axis) const {
    return max(abs(at[1 << axis][0]), max(abs(at[1 << axis][1]), abs(at[1 << axis][2])));
  }

  /// A corner may be flat, but not turned over.
  KOKKOS_FUNCTION bool is_tangled() const {
    double least = infinity<double>, sum = 0;
    for (int v = 0; v < 1 << dim; ++v) {
      MappedPoint corner{{}, {{}, {}, {0, 0, 1}}};
      for (int a = 0; a < dim; ++a) {
        for (int c = 0; c < dim; ++c) corner.tangent[a][c] = at[v | 1 << a][c] - at[v & ~(1 << a)][c];
      }
      const double determinant = corner.determinant();
      least = min(least, determinant);
      sum += determinant;
    }
    return !(sum > 0 && sum < infinity<double> && least > -1e-13 * sum);
  }

  /// Turns the vertices into the coefficients of the monomials 1, x, y, xy, z, ...
  KOKKOS_FUNCTION Vertices monomials() const {
    Vertices result = *this;
    for (int bit = 1; bit < 8; bit *= 2) {
      for (int v = 0; v < 1 << dim; ++v) {
        for (int c = 0; c < 3 && (v & bit) != 0; ++c) result.at[v][c] -= result.at[v ^ bit][c];
      }
    }
    return result;
  }
};

struct Classifier {
  CellMap map;
  int dim;
  Vector<const double> nodes;

  KOKKOS_FUNCTION CellKind operator()(std::int64_t cell, const Vertices& vertices) const {
    // What rounding can do to the coordinates counts as exact, as long as it is far below the cell's size.
    double shortest = infinity<double>, reach = 0;
    for (int a = 0; a < dim; ++a) {
      shortest = min(shortest, vertices.edge_length(a));
      reach = max(reach, abs(map.origin(cell, a)) + vertices.edge_length(a));
    }
    const double tolerance = min(max(16 * epsilon<double> * reach, 1e-13 * shortest), 1e-11 * shortest);

    const Vertices terms = vertices.monomials();
    if (map.points_per_axis() > 2 && !is_multilinear(cell, terms, tolerance)) return CellKind::curved;
    CellKind kind = CellKind::cartesian;
    for (int term = 1; term < 1 << dim; ++term) {
      for (int c = 0; c < dim; ++c) {
        if (term == 1 << c || abs(terms.at[term][c]) <= tolerance) continue;
        if ((term & (term - 1)) != 0) return CellKind::multilinear;
        kind = CellKind::affine;
      }
    }
    return kind;
  }

  KOKKOS_FUNCTION bool is_multilinear(std::int64_t cell, const Vertices& terms, double tolerance) const {
    const int n = map.points_per_axis();
    for (int k = 0; k < tensor_size(n, dim); ++k) {
      const NodeIndex node = NodeIndex::of(k, n);
      const double x = nodes(node.along[0]), y = nodes(node.along[1]), z = nodes(node.along[2]);
      for (int c = 0; c < dim; ++c) {
        const auto layer = [&](int t) {
          return terms.at[t][c] + x * terms.at[t + 1][c] + y * (terms.at[t + 2][c] + x * terms.at[t + 3][c]);
        };
        if (!(abs(layer(0) + z * layer(4) - map.offset(cell, k, c)) <= tolerance)) return false;
      }
    }
    return true;
  }
};

template <class Real>
struct GeometryPacker {
  CellMap map;
  Vector<const int> cells;
  Vector<Real> geometry;
  CellKind kind;
  int dim, degree, width;
  double unit_length;

  KOKKOS_FUNCTION void operator()(std::int64_t place) const {
    const int cell = cells(place) < 0 ? ~cells(place) : cells(place);
    Real* rows = &geometry(place / width * width * geometry_rows(kind, dim, degree) + place % width);
    const auto put = [&](int row, const double* vector, double scale) {
      for (int c = 0; c < dim; ++c) rows[(row + c) * width] = Real(vector[c] * scale);
    };
    const double per_unit = 1 / unit_length;
    if (kind == CellKind::curved) {
      for (int line = 0; line < tensor_size(degree + 1, dim - 1); ++line) {
        const NodeIndex q = NodeIndex::of_line(0, line % (degree + 1), line / (degree + 1));
        map.along_x(cell, q, degree + 1, [&](int i, const MappedPoint& point) {
          const int row = point_slot(dim, degree + 1, i, q.along[1], q.along[2]) * (dim + dim * dim);
          put(row, point.position, 1);
          for (int a = 0; a < dim; ++a) put(row + (a + 1) * dim, point.tangent[a], per_unit);
        });
      }
      return;
    }
    const Vertices terms = Vertices(map, cell, dim).monomials();
    for (int c = 0; c < dim; ++c) rows[c * width] = Real(map.origin(cell, c));
    if (kind == CellKind::multilinear) {
      for (int term = 1; term < 1 << dim; ++term) put(term * dim, terms.at[term], per_unit);
    } else if (kind == CellKind::affine) {
      for (int a = 0; a < dim; ++a) put((a + 1) * dim, terms.at[1 << a], per_unit);
    } else {
      const double lengths[3] = {terms.at[1][0], terms.at[2][1], dim == 3 ? terms.at[4][2] : unit_length};
      put(dim, lengths, per_unit);
      rows[2 * dim * width] = Real(1 / (lengths[0] * (lengths[1] * per_unit) * (lengths[2] * per_unit)));
    }
  }
};

}  // namespace

CellShapes classify_cells(const Exec& exec, const CellMesh& mesh) {
  if (mesh.cells() == 0) return {};
  const int dim = mesh.dim, n = mesh.degree + 1, count = mesh.cells();
  const CellMap map(exec, mesh, gauss_rule(n).points);
  const Classifier classify{map, dim, copy_to_device(exec, "keel::CellLoop::nodes", lobatto_points(n))};
  const auto kinds = allocate<Vector<CellKind>>(exec, "keel::CellLoop::kinds", count);
  // One maximum finds the largest cell or, failing that, a tangled one.
  constexpr double tangled = 1e200;
  Kokkos::MaxLoc<double, std::int64_t>::value_type largest{};
  Kokkos::parallel_reduce(
      "keel::CellLoop::classify", index_range(exec, count),
      KOKKOS_LAMBDA(std::int64_t cell, Kokkos::ValLocScalar<double, std::int64_t>& most) {
        const Vertices vertices(map, cell, dim);
        kinds(cell) = classify(cell, vertices);
        bool is_tangled = kinds(cell) != CellKind::curved && vertices.is_tangled();
        for (int line = 0; kinds(cell) == CellKind::curved && line < tensor_size(n, dim - 1); ++line) {
          map.along_x(cell, NodeIndex::of_line(0, line % n, line / n), n,
                      [&](int /*i*/, const MappedPoint& point) { is_tangled |= !(point.determinant() > 0); });
        }
        const double size = is_tangled ? tangled : vertices.edge_length(0);
        if (size > most.val) most = {size, cell};
      },
      Kokkos::MaxLoc<double, std::int64_t>(largest));
  if (largest.val >= tangled) {
    throw InputError("keel::CellMesh: cell ", largest.loc,
                     " is tangled, flat or inside out: the determinant of its Jacobian is not positive");
  }
  return {kinds, largest.val > 0 ? std::exp2(6 * std::round(std::log2(largest.val) / 6)) : 1};
}

template <class Real>
Vector<const Real> pack_geometry(const Exec& exec, const CellMesh& mesh, const Vector<const int>& cells, CellKind kind,
                                 double unit_length) {
  const auto geometry = allocate<Vector<Real>>(exec, "keel::CellLoop::geometry",
                                               cells.size() * geometry_rows(kind, mesh.dim, mesh.degree));
  const CellMap map(exec, mesh, gauss_rule(mesh.degree + 1).points);
  Kokkos::parallel_for("keel::CellLoop::pack_geometry", index_range(exec, cells.size()),
                       GeometryPacker<Real>{map, cells, geometry, kind, mesh.dim, mesh.degree,
                                            batch_cells<Real>(mesh.dim, mesh.degree), unit_length});
  fence(exec, "keel::CellLoop::pack_geometry");
  return geometry;
}

template Vector<const float> pack_geometry(const Exec&, const CellMesh&, const Vector<const int>&, CellKind, double);
template Vector<const double> pack_geometry(const Exec&, const CellMesh&, const Vector<const int>&, CellKind, double);

}  // namespace keel::helmholtz::detail
