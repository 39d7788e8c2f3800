/// Where a mesh's nodes and points are, and what a vector's function is worth there. For set-up and output: each
/// call allocates its result and waits. Tables are numbered with x running fastest.
#pragma once

#include <keel/physics/helmholtz/detail/cell_map.hpp>

namespace keel::helmholtz {

/// (unknown, axis), with z = 0 in 2D.
using Positions = Kokkos::View<double* [3], Kokkos::LayoutRight, MemorySpace>;

/// The position of each local unknown.
Positions node_positions(const Exec& exec, const CellMesh& mesh);

/// The positions of the tensor product of the reference coordinates `samples`, one cell after another.
Positions sample_positions(const Exec& exec, const CellMesh& mesh, const std::vector<double>& samples);

/// The function of `u` at those points, as (cell, point). The ghosts of `u` must be up to date.
CellTable<double> sample_values(const Exec& exec, const CellMesh& mesh, const Vector<const double>& u,
                                const std::vector<double>& samples);

/// Those of the `count` cells from `first` on that `mesh` has, with all its unknowns. Sampling a mesh in runs of
/// `cells_in_run` keeps the tables small.
CellMesh cell_run(const CellMesh& mesh, std::int64_t first, int count);
int cells_in_run(int samples_per_cell);

struct Integrals {
  double volume = 0, integral = 0, l2_norm = 0;
};

/// Of the function of `u` over all ranks, with `points` Gauss points along each axis. The ghosts of `u` must be up
/// to date. Collective.
Integrals integrate(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const Vector<const double>& u,
                    int points);

/// function(x, y, z), which runs on the device, at the operator's quadrature points.
template <class Real = double, class Function>
CellTable<Real> at_quadrature_points(const Exec& exec, const CellMesh& mesh, const Function& function) {
  const auto values =
      allocate<CellTable<Real>>(exec, "keel::helmholtz::point_values", mesh.cells(), mesh.nodes_per_cell());
  detail::for_each_sample(
      "keel::helmholtz::at_quadrature_points", exec, mesh, gauss_rule(mesh.degree + 1).points,
      KOKKOS_LAMBDA(std::int64_t k, const detail::MappedPoint& point) {
        values.data()[k] = Real(function(point.position[0], point.position[1], point.position[2]));
      });
  return values;
}

/// The vector that holds function(x, y, z), which runs on the device, at each local unknown.
template <class Real = double, class Function>
Vector<Real> at_nodes(const Exec& exec, const CellMesh& mesh, const Function& function) {
  const Positions positions = node_positions(exec, mesh);
  const auto values = allocate<Vector<Real>>(exec, "keel::helmholtz::node_values", mesh.local_dofs());
  Kokkos::parallel_for(
      "keel::helmholtz::at_nodes", index_range(exec, values.size()),
      KOKKOS_LAMBDA(std::int64_t k) { values(k) = Real(function(positions(k, 0), positions(k, 1), positions(k, 2))); });
  fence(exec, "keel::helmholtz::at_nodes");
  return values;
}

}  // namespace keel::helmholtz
