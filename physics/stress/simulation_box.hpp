#pragma once

#include <cmath>
#include <keel/physics/stress/vector3.hpp>

namespace keel {

/// A periodic cell with the edges (lx, 0, 0), (xy, ly, 0) and (xz, yz, lz), as in LAMMPS.
struct SimulationBox {
  int dimensions = 3;
  Vector3<double> origin{};
  /// lx, ly, lz. In 2D, lz plays no part.
  Vector3<double> lengths{1, 1, 1};
  double xy = 0, xz = 0, yz = 0;

  /// The area in 2D.
  double volume() const { return lengths.x * lengths.y * (dimensions == 3 ? lengths.z : 1); }

  /// The sum of these multiples of the edges.
  KOKKOS_INLINE_FUNCTION Vector3<double> along_edges(Vector3<double> n) const {
    return {n.x * lengths.x + n.y * xy + n.z * xz, n.y * lengths.y + n.z * yz, n.z * lengths.z};
  }

  /// A position in multiples of the edges: from 0 to 1 inside the box.
  KOKKOS_INLINE_FUNCTION Vector3<double> fractional(Vector3<double> position) const {
    const Vector3<double> r = position - origin;
    const double z = dimensions == 3 ? r.z / lengths.z : 0;
    const double y = (r.y - z * yz) / lengths.y;
    return {(r.x - y * xy - z * xz) / lengths.x, y, z};
  }

  /// The image of a position inside the box, along those axes for which `along` is 1 rather than 0.
  KOKKOS_INLINE_FUNCTION Vector3<double> wrapped(Vector3<double> position, Vector3<double> along = {1, 1, 1}) const {
    const Vector3<double> f = fractional(position);
    return position - along_edges({along.x * std::floor(f.x), along.y * std::floor(f.y), along.z * std::floor(f.z)});
  }

  /// The distances between opposite faces.
  Vector3<double> widths() const {
    const double shear_x = xy / lengths.y, shear_y = yz / lengths.z;
    return {lengths.x / std::hypot(1.0, shear_x, shear_x * shear_y - xz / lengths.z),
            lengths.y / std::hypot(1.0, shear_y), lengths.z};
  }
};

}  // namespace keel
