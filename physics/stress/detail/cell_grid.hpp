#pragma once

#include <algorithm>
#include <keel/physics/stress/detail/domain.hpp>

namespace keel::md {

/// Cartesian cells over a rank's region and rim. They are as wide as the reach along y and z and short along x, so an
/// atom's neighbours lie in nine rows of cells, and fill one run of consecutive cells in each.
struct CellGrid {
  Vector3<double> origin;
  Vector3<float> width, inverse_width;
  Vector3<int> cells;

  CellGrid() = default;

  /// Cells grow as needed to keep their number in proportion to `atoms`, the total of all ranks.
  CellGrid(const Domain& domain, std::int64_t atoms) {
    const SimulationBox& box = domain.box;
    Vector3<double> first, span;
    for (int axis = 0; axis < box.dimensions; ++axis) {
      first[axis] = double(domain.tile[axis]) / domain.rank_grid[axis] - domain.rim[axis];
      span[axis] = 1.0 / domain.rank_grid[axis] + 2 * domain.rim[axis];
    }
    const Vector3<double> lean{std::min(box.xy, 0.0) * span.y + std::min(box.xz, 0.0) * span.z,
                               std::min(box.yz, 0.0) * span.z, 0};
    origin = box.origin + box.along_edges(first) + lean;
    const Vector3<double> extent = box.along_edges(span) - 2.0 * lean;

    const double most_cells =
        std::max(2 * double(atoms) * domain.share_with_rim() * std::min(domain.crowding, 4.0), 65536.0);
    const double density = domain.crowding * double(atoms) / box.volume();
    const double slices = std::clamp(density * std::pow(domain.reach, box.dimensions) / 2, 1.0, 8.0);
    for (double size = 1.0001 * domain.reach;; size *= 1.1) {
      const Vector3<double> widths{size / slices, size, size};
      Vector3<double> counts;
      for (int axis = 0; axis < 3; ++axis) counts[axis] = std::floor(extent[axis] / widths[axis]) + 1;
      if (counts.x * counts.y * counts.z > most_cells) continue;
      cells = counts.as<int>();
      width = widths.as<float>();
      inverse_width = {1 / width.x, 1 / width.y, 1 / width.z};
      return;
    }
  }

  KOKKOS_INLINE_FUNCTION int size() const { return cells.x * cells.y * cells.z; }

  KOKKOS_INLINE_FUNCTION Vector3<float> local(Vector3<double> position) const {
    return (position - origin).as<float>();
  }

  KOKKOS_INLINE_FUNCTION int index_along(int axis, float coordinate) const {
    return min(int(max(coordinate * inverse_width[axis], 0.0F)), cells[axis] - 1);
  }

  KOKKOS_INLINE_FUNCTION int first_in_row(int y, int z) const { return (z * cells.y + y) * cells.x; }

  KOKKOS_INLINE_FUNCTION int cell_of(Vector3<float> point) const {
    return first_in_row(index_along(1, point.y), index_along(2, point.z)) + index_along(0, point.x);
  }

  /// The distance along an axis from a coordinate to the cells at `index`.
  KOKKOS_INLINE_FUNCTION float gap(int axis, float coordinate, int index) const {
    const float past_start = coordinate - float(index) * width[axis];
    return max(max(-past_start, past_start - width[axis]), 0.0F);
  }
};

}  // namespace keel::md
