#pragma once

#include <keel/core/math.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/parallel/tile_layout.hpp>

namespace keel {
namespace detail {

/// Finds the lowest row-major index, in the whole grid, of a tile's cells that are not finite.
template <class T>
struct FirstNonFinite {
  const T* origin;
  /// The last axis of the grid comes last; axes that the grid lacks come first.
  std::int64_t extents[3], strides[3], global_strides[3];
  std::int64_t global_origin;
  /// Cells of one row for each call.
  std::int64_t run;

  KOKKOS_FUNCTION void operator()(std::int64_t index, std::int64_t& first) const {
    const std::int64_t runs = ceil_div(extents[2], run), row = index / runs, i = row / extents[1], j = row % extents[1];
    const std::int64_t begin = index % runs * run;
    for (std::int64_t k = begin; k < keel::min(begin + run, extents[2]); ++k) {
      if (keel::abs(origin[i * strides[0] + j * strides[1] + k * strides[2]]) < infinity<T>) continue;
      first = keel::min(first, global_origin + i * global_strides[0] + j * global_strides[1] + k);
    }
  }
};

}  // namespace detail

/// The global index of the first cell of the grid, in row-major order, where any component of `view` is NaN or
/// infinite. Ghost cells do not count. Collective; waits for `exec`.
template <class Exec, class View>
std::optional<Index> find_non_finite(const Exec& exec, const Decomposition& grid, const View& view,
                                     GhostWidths ghosts) {
  detail::require_accessible<Exec, View>();
  const detail::TileLayout layout(view);
  const Index widths = ghosts.along(grid), &cells = grid.global_extents();
  grid.comm().collectively([&] { layout.require_tile(grid, widths, "keel::find_non_finite: the View"); });

  detail::FirstNonFinite<typename View::non_const_value_type> search{nullptr, {1, 1, 1}, {},
                                                                     {},      0,         is_gpu<Exec> ? 4 : 4096};
  std::int64_t global_stride = 1;
  for (int k = 2, axis = grid.dimensions() - 1; axis >= 0; --k, --axis) {
    search.extents[k] = grid.tile().extent(axis);
    search.strides[k] = layout.grid_strides(grid)[axis];
    search.global_strides[k] = std::exchange(global_stride, global_stride * cells[axis]);
    search.global_origin += grid.tile().begin[axis] * search.global_strides[k];
  }
  const auto runs = index_range(exec, search.extents[0] * search.extents[1] * ceil_div(search.extents[2], search.run));
  std::int64_t first = grid.global_size();
  for (const std::int64_t origin : layout.component_origins(grid, widths)) {
    search.origin = view.data() + origin;
    std::int64_t found = 0;
    Kokkos::parallel_reduce("keel::find_non_finite", runs, search, Kokkos::Min<std::int64_t>(found));
    first = std::min(first, found);
  }
  first = global_min(grid.comm(), first);
  if (first == grid.global_size()) return std::nullopt;
  return Index{first / (cells[1] * cells[2]), first / cells[2] % cells[1], first % cells[2]};
}

}  // namespace keel
