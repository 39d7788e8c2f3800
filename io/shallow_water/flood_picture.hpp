#pragma once

#include <keel/io/grid_output.hpp>
#include <keel/io/image.hpp>

namespace keel::shallow_water {

/// Water over shaded terrain, north up, or a side view if the grid has one row or one column. `bed` and `depth` are
/// this rank's tile, row by row. Collective; the picture is the root's.
std::optional<Image> draw_flood(const Decomposition& grid, const GridGeometry& geometry, std::span<const double> bed,
                                std::span<const double> depth, double time);

}  // namespace keel::shallow_water
