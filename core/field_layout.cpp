#include <algorithm>
#include <array>
#include <keel/core/error.hpp>
#include <keel/core/field_layout.hpp>
#include <numeric>

namespace keel::detail {

std::int64_t AxisList::size() const {
  std::int64_t product = 1;
  for (int k = 0; k < count; ++k) product *= axes[k].extent;
  return product;
}

std::string AxisList::text() const {
  std::string extents;
  for (int k = 0; k < count; ++k) extents += concat(k > 0 ? "x" : "", axes[k].extent);
  return extents;
}

AxisList simplified(const AxisList& grid, const AxisList& leader, const AxisList& follower) {
  std::array<int, max_view_rank> order{};
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](int k) { return std::tuple(k >= grid.count, leader[k].stride, k); };
  std::sort(order.begin(), order.end(), [&](int a, int b) { return place(a) < place(b); });

  AxisList result;
  int previous = -1;
  for (const int k : order) {
    if (k >= grid.count || grid[k].extent == 1) continue;
    const auto continues = [&](const AxisList& list) {
      return list[k].stride == list[previous].stride * list[previous].extent;
    };
    if (previous >= 0 && continues(leader) && continues(follower)) {
      result[result.count - 1].extent *= grid[k].extent;
    } else {
      result.push(grid[k]);
    }
    previous = k;
  }
  if (result.count == 0) result.push({});
  return result;
}

FieldLayout FieldLayout::of(const AxisList& view, const FieldAxes& axes, const char* caller) {
  const int first = axes.outer_axes, last = view.count - axes.trailing_axes;
  if (first < 0 || axes.trailing_axes < 0 || first > last) {
    throw InputError(caller, ": a field of ", view.count, " axes cannot have ", axes.outer_axes, " outer and ",
                     axes.trailing_axes, " trailing axes");
  }
  if (axes.ghosts.size() > 1 && int(axes.ghosts.size()) != last - first) {
    throw InputError(caller, ": there are ", axes.ghosts.size(), " ghost widths for a grid of ", last - first, " axes");
  }
  FieldLayout layout;
  for (int k = view.count - 1; k >= 0; --k) {
    if (k < first || k >= last) layout.outer.push(view[k]);
  }
  for (int k = first; k < last; ++k) {
    const std::int64_t ghost = axes.ghosts.empty() ? 0 : axes.ghosts[axes.ghosts.size() == 1 ? 0 : k - first];
    // A rank that owns nothing may have allocated no ghosts either.
    if (ghost < 0 || (view[k].extent > 0 && 2 * ghost > view[k].extent)) {
      throw InputError(caller, ": axis ", k, " has ", view[k].extent, " entries and cannot have ", ghost,
                       " ghost layers at each end");
    }
    layout.origin += ghost * view[k].stride;
    layout.grid.push({std::max<std::int64_t>(view[k].extent - 2 * ghost, 0), view[k].stride});
  }
  return layout;
}

std::int64_t FieldLayout::interleaved() const {
  constexpr std::int64_t few_points = 64;
  if (grid.size() <= few_points) return outer.size();
  std::int64_t grid_stride = std::numeric_limits<std::int64_t>::max();
  for (int k = 0; k < grid.count; ++k) {
    if (grid[k].extent > 1) grid_stride = std::min(grid_stride, grid[k].stride);
  }
  std::int64_t together = 1, results = 1;
  for (int k = 0; k < outer.count; ++k) {
    results *= outer[k].extent;
    if (outer[k].extent > 1 && outer[k].stride < grid_stride) together = results;
  }
  return together;
}

}  // namespace keel::detail
