/// What the Helmholtz tests share.
#pragma once

#include <gtest/gtest.h>

#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/helmholtz/solver.hpp>
#include <support/expect.hpp>

namespace keel::helmholtz::test {

using testing::throws_with;

inline Communicator world() { return Communicator(MPI_COMM_WORLD); }

/// Whether the build holds a degree, and those that multigrid takes below it.
inline bool has_degree(int degree) {
  const std::vector<int> degrees = compiled_degrees();
  const bool is_held = std::count(degrees.begin(), degrees.end(), degree) > 0;
  return is_held && (degree == 1 || has_degree(coarser_degree(degree)));
}

/// The test function of data/README.md, on a mesh of size `scale`.
struct Wave {
  double scale = 1;

  KOKKOS_FUNCTION double operator()(double x, double y, double z) const {
    x /= scale;
    y /= scale;
    z /= scale;
    return exp(0.3 * x - 0.2 * y + 0.1 * z) * sin(5 * x + 3 * y + 2 * z + 0.5) + cos(4 * x * y - 3 * z);
  }
};

template <class Real>
std::vector<Real> owned_values(const CellLoop<Real>& loop, const Vector<Real>& vector) {
  std::vector<Real> values = copy_to_host(Exec(), vector);
  values.resize(loop.owned_dofs());
  return values;
}

template <class Real>
double inner(const CellLoop<Real>& loop, const Vector<Real>& a, const Vector<Real>& b) {
  const std::vector<Real> left = owned_values(loop, a), right = owned_values(loop, b);
  long double sum = 0;
  for (std::size_t k = 0; k < left.size(); ++k) sum += static_cast<long double>(left[k]) * right[k];
  return global_sum(loop.comm(), double(sum));
}

/// A u, written over NaNs.
template <class Real>
Vector<Real> applied(const Operator<Real>& op, const Vector<Real>& u) {
  const Vector<Real> v = op.loop().make_vector(Exec(), "v");
  Kokkos::deep_copy(v, quiet_nan<Real>);
  op.apply(Exec(), u, v);
  return v;
}

template <class Real>
double energy(const Operator<Real>& op, const Vector<Real>& u) {
  return inner(op.loop(), u, applied(op, u));
}

/// The largest difference on this rank, over the largest expected value. Infinite if a value is NaN.
template <class Real, class Expected>
double relative_error(const std::vector<Real>& values, const std::vector<Expected>& expected) {
  double error = 0, size = std::numeric_limits<double>::min();
  for (std::size_t k = 0; k < expected.size(); ++k) {
    error = std::isnan(values.at(k)) ? infinity<double> : std::max(error, std::abs(double(values[k]) - expected[k]));
    size = std::max(size, std::abs(double(expected[k])));
  }
  return error / size;
}

inline CellMesh without_boundary(CellMesh mesh) {
  mesh.fixed_dofs = {};
  return mesh;
}

/// The mesh with `n` points along each axis of each cell, each changed by `move(double*)`.
template <class Move>
CellMesh moved(CellMesh mesh, int n, const Move& move) {
  std::vector<double> positions = copy_to_host(Exec(), sample_positions(Exec(), mesh, lobatto_points(n)));
  const Kokkos::View<double***, MemorySpace> points("points", mesh.cells(), tensor_size(n, mesh.dim), mesh.dim);
  const auto on_host = Kokkos::create_mirror_view(points);
  for (std::size_t k = 0; k < positions.size() / 3; ++k) {
    move(&positions[3 * k]);
    for (int c = 0; c < mesh.dim; ++c) on_host(k / points.extent(1), k % points.extent(1), c) = positions[3 * k + c];
  }
  Kokkos::deep_copy(points, on_host);
  mesh.points = points;
  return mesh;
}

}  // namespace keel::helmholtz::test
