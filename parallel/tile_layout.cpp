#include <algorithm>
#include <keel/parallel/tile_layout.hpp>

namespace keel::detail {

void TileLayout::require_tile(const Decomposition& grid, const Index& widths, const std::string& what) const {
  std::vector<std::int64_t> needed(grid.dimensions());
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (widths[axis] < 0) throw InputError(what, " has the ghost width ", widths[axis], " along axis ", axis);
    needed[axis] = grid.tile().extent(axis) + 2 * widths[axis];
  }
  const int component_axes = rank_ - grid.dimensions();
  if (component_axes < 0 || !std::equal(needed.begin(), needed.end(), extents_.begin() + component_axes)) {
    throw InputError(what, " is ", join(std::span(extents_.data(), rank_), "x"), ", but the tile of rank ",
                     grid.comm().rank(), " with its ghost layers is ", join(needed, "x"));
  }
}

Index TileLayout::grid_strides(const Decomposition& grid) const {
  Index strides{};
  std::copy_n(strides_.begin() + rank_ - grid.dimensions(), grid.dimensions(), strides.begin());
  return strides;
}

std::vector<std::int64_t> TileLayout::component_origins(const Decomposition& grid, const Index& widths) const {
  const Index strides = grid_strides(grid);
  std::vector<std::int64_t> origins{widths[0] * strides[0] + widths[1] * strides[1] + widths[2] * strides[2]};
  for (int axis = 0; axis < rank_ - grid.dimensions(); ++axis) {
    std::vector<std::int64_t> finer;
    for (const std::int64_t origin : origins) {
      for (std::int64_t k = 0; k < extents_[axis]; ++k) finer.push_back(origin + k * strides_[axis]);
    }
    origins = std::move(finer);
  }
  return origins;
}

std::int64_t TileLayout::interleaved_components(const Decomposition& grid) const {
  const int last = rank_ - grid.dimensions() - 1;
  if (last < 0 || strides_[last] >= *std::min_element(&strides_[last + 1], strides_.data() + rank_)) return 1;
  return extents_[last];
}

std::string TileLayout::describe() const {
  return concat(join(std::span(extents_.data(), rank_), "x"), " with strides ",
                join(std::span(strides_.data(), rank_), ", "));
}

}  // namespace keel::detail
