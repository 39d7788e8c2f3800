#include <cmath>
#include <iomanip>
#include <keel/core/math.hpp>
#include <keel/io/plot.hpp>
#include <keel/io/shallow_water/flood_picture.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/shallow_water/settings.hpp>

namespace keel::shallow_water {
namespace {

constexpr int longest_side = 1000, shortest_side = 160;
constexpr Rgb land_colours[]{{104, 142, 88}, {170, 178, 112}, {190, 160, 112}, {160, 132, 112}, {238, 234, 228}};
constexpr Rgb water_colours[]{{150, 218, 245}, {58, 150, 222}, {22, 88, 178}, {8, 36, 104}};
constexpr Rgb solid_colour{70, 70, 70};

/// Every `stride`-th cell of a field, so that no rank ever holds much more than the picture needs.
class SampledField {
 public:
  SampledField(const Decomposition& grid, std::span<const double> tile) {
    for (const int axis : {y_axis, x_axis}) {
      stride[axis] = ceil_div(grid.global_extents()[axis], 2 * longest_side);
      count[axis] = ceil_div(grid.global_extents()[axis], stride[axis]);
    }
    values.assign(count[y_axis] * count[x_axis], 0.0);
    const Box& box = grid.tile();
    for (auto j = ceil_div(box.begin[y_axis], stride[y_axis]); j * stride[y_axis] < box.end[y_axis]; ++j) {
      for (auto i = ceil_div(box.begin[x_axis], stride[x_axis]); i * stride[x_axis] < box.end[x_axis]; ++i) {
        const Index local = grid.to_local({j * stride[y_axis], i * stride[x_axis], 0});
        values[j * count[x_axis] + i] = tile[local[y_axis] * box.extent(x_axis) + local[x_axis]];
      }
    }
    all_reduce(grid.comm(), std::span(values), MPI_SUM);
  }

  /// Bilinear, at a position counted in samples. Next to a NaN it takes the nearest sample.
  double at(double x, double y) const {
    const double i = std::floor(x), j = std::floor(y);
    const double value = std::lerp(std::lerp(sample(i, j), sample(i + 1, j), x - i),
                                   std::lerp(sample(i, j + 1), sample(i + 1, j + 1), x - i), y - j);
    return std::isnan(value) ? sample(std::round(x), std::round(y)) : value;
  }

  Index stride{}, count{};
  std::vector<double> values;

 private:
  double sample(double i, double j) const {
    const auto inside = [&](double k, int axis) {
      return std::clamp<std::int64_t>(std::int64_t(k), 0, count[axis] - 1);
    };
    return values[inside(j, y_axis) * count[x_axis] + inside(i, x_axis)];
  }
};

PlotAxis map_axis(const Decomposition& grid, const GridGeometry& geometry, int axis) {
  const double low = geometry.corner[axis];
  return {axis == x_axis ? "x (m)" : "y (m)", low,
          low + double(grid.global_extents()[axis]) * geometry.cell_size[axis]};
}

Image draw_side_view(const Decomposition& grid, const GridGeometry& geometry, const SampledField& bed,
                     const SampledField& depth, double time) {
  const int axis = grid.global_extents()[y_axis] == 1 ? x_axis : y_axis;
  std::vector<double> position, level, heights = bed.values;
  for (std::int64_t k = 0; k < bed.count[axis]; ++k) {
    position.push_back(geometry.centre(axis, k * bed.stride[axis]));
    level.push_back(bed.values[k] + depth.values[k]);
  }
  heights.insert(heights.end(), level.begin(), level.end());
  Plot plot(concat("Water at t = ", time, " s"), map_axis(grid, geometry, axis),
            PlotAxis::covering("height (m)", heights, 0.1));
  plot.band(position, bed.values, level, water_colours[1]);
  plot.line(position, level, water_colours[2], "surface");
  plot.line(position, bed.values, solid_colour, "bed");
  return plot.image();
}

/// 1 on level ground, under a sun 45 degrees up in the north-west.
double hillshade(double slope_x, double slope_y) {
  if (std::isnan(slope_x + slope_y)) return 1;
  return std::max(0.0, 1 + (slope_x - slope_y) / std::sqrt(2.0)) / std::sqrt(1 + slope_x * slope_x + slope_y * slope_y);
}

Image draw_map(const Decomposition& grid, const GridGeometry& geometry, const SampledField& bed,
               const SampledField& depth, double time) {
  const PlotAxis x = map_axis(grid, geometry, x_axis), y = map_axis(grid, geometry, y_axis);
  const double width = x.max - x.min, height = y.max - y.min, size = std::max(width, height);
  const int columns = std::max(int(longest_side * width / size), shortest_side);
  const int rows = std::max(int(longest_side * height / size), shortest_side);
  const PlotAxis land = PlotAxis::covering("", bed.values), water = PlotAxis::covering("", depth.values);
  // Where all is under water, the colours go to the range of depths that there is.
  const double shallowest = water.max - water.min > 1e-6 * water.max ? water.min : 0, opaque_depth = 0.01 * water.max;
  // Gentle relief is exaggerated, so that it shows.
  const double exaggeration = land.max > land.min ? std::max(1.5, 0.1 * size / (land.max - land.min)) : 0;
  const double rise_x = exaggeration * double(bed.count[x_axis]) / width,
               rise_y = exaggeration * double(bed.count[y_axis]) / height;

  Plot plot(
      concat("t = ", time, " s, depth ", std::setprecision(3), shallowest, " (light) to ", water.max, " m (dark)"), x,
      y, columns, rows);
  plot.raster([&](int column, int row) {
    const double i = (column + 0.5) / columns * double(bed.count[x_axis]) - 0.5;
    const double j = (row + 0.5) / rows * double(bed.count[y_axis]) - 0.5;
    const double ground = bed.at(i, j), h = depth.at(i, j);
    if (std::isnan(ground)) return solid_colour;
    const double light = hillshade(rise_x * (bed.at(i + 0.5, j) - bed.at(i - 0.5, j)),
                                   rise_y * (bed.at(i, j + 0.5) - bed.at(i, j - 0.5)));
    const auto lit = [&](Rgb colour, double strength) { return blend(colour, {0, 0, 0}, strength * (1 - light)); };
    const Rgb dry = lit(gradient(land_colours, (ground - land.min) / (land.max - land.min)), 0.7);
    if (!(h > 0)) return dry;
    const Rgb wet =
        lit(gradient(water_colours, std::sqrt(std::max(h - shallowest, 0.0) / (water.max - shallowest))), 0.15);
    return blend(dry, wet, std::min(h / opaque_depth, 1.0));
  });
  return plot.image();
}

}  // namespace

std::optional<Image> draw_flood(const Decomposition& grid, const GridGeometry& geometry, std::span<const double> bed,
                                std::span<const double> depth, double time) {
  grid.comm().collectively([&] {
    if (grid.dimensions() != 2 || std::ssize(bed) != grid.tile().size() || depth.size() != bed.size()) {
      throw InputError("keel::draw_flood: ", bed.size(), " heights and ", depth.size(), " depths for a ",
                       grid.dimensions(), "D tile of ", grid.tile().size(), " cells");
    }
  });
  const SampledField sampled_bed(grid, bed), sampled_depth(grid, depth);
  if (!grid.comm().is_root()) return std::nullopt;
  const bool is_line = grid.global_extents()[x_axis] == 1 || grid.global_extents()[y_axis] == 1;
  return (is_line ? draw_side_view : draw_map)(grid, geometry, sampled_bed, sampled_depth, time);
}

}  // namespace keel::shallow_water
