#include <keel/core/error.hpp>
#include <keel/core/plane_walk.hpp>

namespace keel::detail {

PlaneWalk plan_planes(const AxisList& grid, int step) {
  PlaneWalk walk{.points = grid.size(), .step = step};
  if (walk.points == 0) return walk;
  const AxisList axes = simplified(grid, grid, grid);

  // A plane ends with a batch that is partly empty, so it should hold many.
  constexpr std::int64_t small_plane = 1024;
  int across = 1;
  for (int k = 2; k < axes.count && axes[0].extent * axes[across].extent < small_plane; ++k) {
    if (axes[k].extent > 2 * axes[across].extent) across = k;
  }
  walk.row = axes[0];
  if (axes.count > 1) walk.rows = axes[across];
  for (int k = 1; k < axes.count; ++k) {
    if (k != across) walk.planes.push(axes[k]);
  }
  if (walk.planes.size() > std::numeric_limits<int>::max()) {
    throw InputError("keel: a grid of ", grid.text(), " has too many planes for one reduction; take it in parts");
  }

  walk.plane_points = walk.row.extent * walk.rows.extent;
  walk.step_columns = int(step % walk.row.extent);
  walk.step_offset = step / walk.row.extent * walk.rows.stride + walk.step_columns * walk.row.stride;
  walk.row_gap = walk.rows.stride - walk.row.extent * walk.row.stride;
  walk.has_short_offsets = walk.step_offset + abs(walk.row_gap) < 1 << 26;
  walk.has_dense_rows = walk.step_offset == 1 && walk.row_gap >= 0 && walk.row.extent >= 8;
  walk.row_length = int(min<std::int64_t>(walk.row.extent, PlaneWalk::endless_row));
  walk.short_row = int(min<std::int64_t>(walk.row.extent, PlaneWalk::long_row));
  walk.row_reciprocal = ceil_div(1 << PlaneWalk::reciprocal_bits, walk.short_row);
  return walk;
}

}  // namespace keel::detail
