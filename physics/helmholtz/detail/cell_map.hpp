/// The map from the reference cell [0, 1]^dim to a mesh's cells, for set-up and output. A 2D cell has unit depth.
#pragma once

#include <keel/physics/helmholtz/basis.hpp>
#include <keel/physics/helmholtz/detail/hanging.hpp>

namespace keel::helmholtz::detail {

struct MappedPoint {
  double position[3];
  /// tangent[a] is the derivative of the position along reference axis a.
  double tangent[3][3];

  KOKKOS_FUNCTION double determinant() const {
    double sum = 0;
    for (int c = 0; c < 3; ++c) {
      const int d = (c + 1) % 3, e = (c + 2) % 3;
      sum += tangent[0][c] * (tangent[1][d] * tangent[2][e] - tangent[1][e] * tangent[2][d]);
    }
    return sum;
  }
};

class CellMap {
 public:
  /// The map is taken at the tensor product of the reference coordinates `samples`.
  CellMap(const Exec& exec, const CellMesh& mesh, const std::vector<double>& samples)
      : points_(mesh.points), dim_(mesh.dim), n_(mesh.points.extent_int(1) == 1 << dim_ ? 2 : mesh.degree + 1) {
    const LagrangeTable table(lobatto_points(n_), samples);
    values_ = copy_to_device(exec, "keel::CellMap::values", table.values);
    slopes_ = copy_to_device(exec, "keel::CellMap::slopes", table.slopes);
  }

  /// Points along an axis of a cell.
  KOKKOS_FUNCTION int points_per_axis() const { return n_; }

  /// Point `k` of a cell, less its first point: differences keep their digits in a cell far from the origin.
  KOKKOS_FUNCTION double offset(std::int64_t cell, int k, int axis) const {
    return points_(cell, k, axis) - points_(cell, 0, axis);
  }

  KOKKOS_FUNCTION double origin(std::int64_t cell, int axis) const { return points_(cell, 0, axis); }

  KOKKOS_FUNCTION MappedPoint operator()(std::int64_t cell, const NodeIndex& sample) const {
    MappedPoint result{};
    along_x(cell, sample, 1, [&](int /*i*/, const MappedPoint& point) { result = point; });
    return result;
  }

  /// Calls `work(i, point)` for `count` samples along x from `first`, which is much faster than one at a time.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void along_x(std::int64_t cell, const NodeIndex& first, int count,
                                           const Work& work) const {
    // With constant bounds, the loops of the usual case unroll.
    n_ == 2 ? walk<2>(cell, first, count, 2, work) : walk<max_degree + 1>(cell, first, count, n_, work);
  }

 private:
  template <int Capacity, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void walk(std::int64_t cell, const NodeIndex& first, int count, int n,
                                        const Work& work) const {
    MappedPoint knots[Capacity];
    for (int i = 0; i < n; ++i) knots[i] = knot(cell, i, first, n);
    const double corner[3] = {origin(cell, 0), origin(cell, 1), dim_ == 3 ? origin(cell, 2) : 0};
    for (int sample = 0; sample < count; ++sample) {
      MappedPoint point{};
      for (int i = 0, entry = (first.along[0] + sample) * n; i < n; ++i, ++entry) {
        for (int c = 0; c < 3; ++c) {
          point.position[c] += values_(entry) * knots[i].position[c];
          point.tangent[0][c] += slopes_(entry) * knots[i].position[c];
          for (int a = 1; a < 3; ++a) point.tangent[a][c] += values_(entry) * knots[i].tangent[a][c];
        }
      }
      for (int c = 0; c < 3; ++c) point.position[c] += corner[c];
      if (dim_ == 2) point.tangent[2][2] = 1;
      work(sample, point);
    }
  }

  /// The offset, and the tangents in y and z, where the line through `sample` meets the i-th plane of points.
  KOKKOS_FORCEINLINE_FUNCTION MappedPoint knot(std::int64_t cell, int i, const NodeIndex& sample, int n) const {
    const int y = sample.along[1] * n, z = sample.along[2] * n;
    MappedPoint knot{};
    for (int k = 0; k < n && (k == 0 || dim_ == 3); ++k) {
      const double z_value = dim_ == 3 ? values_(z + k) : 1, z_slope = dim_ == 3 ? slopes_(z + k) : 0;
      for (int j = 0; j < n; ++j) {
        for (int c = 0; c < 3; ++c) {
          const double coordinate = c < dim_ ? offset(cell, (k * n + j) * n + i, c) : 0;
          knot.position[c] += coordinate * (values_(y + j) * z_value);
          knot.tangent[1][c] += coordinate * (slopes_(y + j) * z_value);
          knot.tangent[2][c] += coordinate * (values_(y + j) * z_slope);
        }
      }
    }
    return knot;
  }

  AnyView<const double***> points_;
  int dim_, n_;
  Vector<const double> values_, slopes_;
};

/// Calls `work(index, point)` on the device at the tensor product of `samples` in each cell, one cell after another.
template <class Work>
void for_each_sample(const char* label, const Exec& exec, const CellMesh& mesh, const std::vector<double>& samples,
                     const Work& work) {
  const int n = int(samples.size()), lines = tensor_size(n, mesh.dim - 1);
  const CellMap map(exec, mesh, samples);
  Kokkos::parallel_for(
      label, index_range(exec, std::int64_t(mesh.cells()) * lines), KOKKOS_LAMBDA(std::int64_t line) {
        map.along_x(line / lines, NodeIndex::of_line(0, int(line % n), int(line % lines) / n), n,
                    [&](int i, const MappedPoint& point) { work(line * n + i, point); });
      });
  fence(exec, label);
}

}  // namespace keel::helmholtz::detail
