#include <keel/parallel/global_statistics.hpp>
#include <keel/parallel/scatter_gather.hpp>
#include <keel/physics/shallow_water/solver.hpp>

namespace keel::shallow_water {
namespace {

/// Keeps squares of depths, and discharges over the dry depth, within the range of a float.
constexpr double largest_input = 1e12;

void require_one_for_each_cell(const char* name, std::size_t given, std::size_t cells) {
  if (given != cells) throw InputError(name, " has ", given, " values for a tile of ", cells, " cells");
}

std::string cell_name(const Index& cell) { return concat("column ", cell[x_axis], ", row ", cell[y_axis]); }

}  // namespace

template <class Real>
void Solver<Real>::set_water(const Exec& exec, const TileWater& water) {
  grid().comm().collectively([&] {
    const std::vector<Real> bed = tile_to_host(exec, grid(), scheme_.bed(), ghosts());
    const std::int64_t columns = grid().tile().extent(x_axis);
    std::vector<Real> values;
    const auto checked = [&](const char* name, const std::vector<double>& given, double least) -> const auto& {
      values.assign(bed.size(), 0);
      if (given.empty() && least < 0) return values;
      require_one_for_each_cell(name, given.size(), bed.size());
      for (std::int64_t k = 0; k < std::ssize(bed); ++k) {
        if (bed[k] >= Real(solid_bed)) continue;
        if (!(given[k] >= least && given[k] <= largest_input)) {
          throw InputError(name, " is ", given[k], " in ", cell_name(grid().to_global({k / columns, k % columns, 0})),
                           "; it must be between ", least, " and ", largest_input);
        }
        if (water.h[k] > 0) values[k] = Real(given[k]);
      }
      return values;
    };
    scheme_.forget_rate();
    tile_from_host(exec, grid(), checked("the depth", water.h, 0), h(), ghosts());
    tile_from_host(exec, grid(), checked("the discharge hu", water.hu, -largest_input), hu(), ghosts());
    tile_from_host(exec, grid(), checked("the discharge hv", water.hv, -largest_input), hv(), ghosts());
  });
}

template <class Real>
std::vector<double> Solver<Real>::depths_below(const Exec& exec, std::vector<double> levels) const {
  const std::vector<Real> bed = tile_to_host(exec, grid(), scheme_.bed(), ghosts());
  require_one_for_each_cell("the level", levels.size(), bed.size());
  for (std::size_t k = 0; k < bed.size(); ++k) levels[k] = std::max(levels[k] - scheme_.datum() - bed[k], 0.0);
  return levels;
}

template <class Real>
bool Solver<Real>::advance_to(const Exec& exec, double target, const std::function<bool()>& go_on) {
  try {
    return stepper_.advance_to(exec, target, go_on);
  } catch (const NonFiniteError& error) {
    throw NonFiniteError(concat(error.what(), "; that is ", cell_name(error.cell), " from the south-west"), error.cell);
  }
}

template <class Real>
Diagnostics Solver<Real>::diagnostics(const Exec& exec) const {
  const Index widths = ghosts().along(grid());
  const auto summary_of = [&](const Field& field) {
    const FieldAxes axes{.ghosts = {int(widths[y_axis]), int(widths[x_axis])}};
    return field_statistics(exec, grid().comm(), field, axes).front().summary(NonFinite::skip);
  };
  const auto [depths, speeds] = scheme_.depth_and_speed(exec);
  const Summary depth = summary_of(depths);
  return {depth.sum * settings().dx * settings().dy, depth.min, depth.max, summary_of(speeds).max};
}

template class Solver<float>;
template class Solver<double>;

}  // namespace keel::shallow_water
