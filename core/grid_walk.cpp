#include <keel/core/grid_walk.hpp>

namespace keel::detail {
namespace {

/// The threads that share a line along the first axis.
int spread_along_rows(std::int64_t length, int run_length) {
  constexpr std::int64_t warp = 32, team = 256;
  const std::int64_t runs = ceil_div(length, run_length);
  return int(runs <= team ? runs : runs < 32 * team ? warp : team);
}

int axis_of_gpu_runs(const AxisList& axes, int run_length) {
  const auto filling = [&](int k) {
    return double(axes[k].extent) / double(ceil_div(axes[k].extent, run_length) * run_length);
  };
  if (axes.count == 1 || axes[0].extent > 1 << 20) return 0;
  int best = 1;
  for (int k = 2; k < axes.count; ++k) {
    if (filling(k) > filling(best) + 0.02) best = k;
  }
  return filling(best) < 0.75 && filling(0) > filling(best) ? 0 : best;
}

int axis_of_host_runs(const AxisList& axes) {
  constexpr std::int64_t short_row = 12;
  int best = 0;
  for (int k = 1; k < axes.count && axes[best].extent < short_row; ++k) {
    if (axes[k].extent > axes[best].extent) best = k;
  }
  return best;
}

}  // namespace

GridWalk plan_walk(const AxisList& grid, int run_length, bool for_gpu, const AxisList& leader,
                   const AxisList& follower) {
  if (grid.size() == 0) return {};
  const AxisList axes = simplified(grid, leader, follower);
  const int run_axis = for_gpu ? axis_of_gpu_runs(axes, run_length) : axis_of_host_runs(axes);
  const StridedAxis line = axes[run_axis];

  GridWalk walk;
  walk.line_length = line.extent;
  if (run_axis == 0) {
    walk.spread = for_gpu ? spread_along_rows(line.extent, run_length) : 1;
    walk.across = 1;
  }
  walk.along = run_length * walk.spread;
  walk.step = line.stride * walk.spread;
  walk.starts.push({run_axis == 0 ? walk.spread : axes[0].extent, axes[0].stride});
  walk.starts.push({ceil_div(line.extent, walk.along), line.stride * walk.along});
  for (int k = 1; k < axes.count; ++k) {
    if (k != run_axis) walk.starts.push(axes[k]);
  }
  if (walk.starts.count == 2) walk.starts.push({});
  walk.runs = walk.starts.size();
  if (walk.runs > std::numeric_limits<int>::max()) {
    throw InputError("keel: a grid of ", grid.size(), " points is too large for one reduction; take it in parts");
  }
  return walk;
}

}  // namespace keel::detail
