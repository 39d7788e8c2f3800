#include <cmath>
#include <keel/io/shallow_water/flood_file.hpp>

namespace keel::shallow_water {
namespace {

constexpr const char* flood_format = "shallow-water";
constexpr int flood_format_version = 1;
constexpr std::array edge_attributes{"south_edge", "north_edge", "west_edge", "east_edge"};

/// Calls `visit(name, member)` for each number that is stored as an attribute.
template <class AnyScenario, class Visit>
void for_each_number(AnyScenario& scenario, const Visit& visit) {
  visit("west", scenario.west);
  visit("south", scenario.south);
  visit("dx", scenario.settings.dx);
  visit("dy", scenario.settings.dy);
  visit("gravity", scenario.settings.gravity);
  visit("manning", scenario.settings.manning);
  visit("cfl", scenario.settings.cfl);
  visit("theta", scenario.settings.theta);
  visit("dry_depth", scenario.settings.dry_depth);
  visit("end_time", scenario.end_time);
  visit("save_every", scenario.save_every);
}

}  // namespace

double Scenario::next_frame_after(double time) const {
  if (!(save_every > 0)) return end_time;
  // The margin keeps rounding from making two frames of one, as 3 * 0.1 and 0.3 would be.
  const double margin = 1e-9 * save_every + 4 * epsilon<double> * std::abs(time);
  const double next = (std::floor((time + margin) / save_every) + 1) * save_every;
  return next > time && next < end_time - margin ? next : end_time;
}

template <class Real>
FloodWriter<Real>::FloodWriter(const Decomposition& grid, const Scenario& scenario, std::span<const double> bed,
                               const std::filesystem::path& path, IfExists if_exists, const std::string& options)
    : output_(grid, scenario.geometry(), path, {"h", "hu", "hv"}, if_exists,
              {flood_format, flood_format_version, options}) {
  Hdf5File& file = output_.file();
  for_each_number(scenario, [&](const char* name, double value) { file.set_attribute(name, value); });
  file.set_attribute("scheme", name_of(scenario.settings.method));
  file.set_attribute("precision", sizeof(Real) == 4 ? "single" : "double");
  for (int side = 0; side < 4; ++side) {
    file.set_attribute(edge_attributes[side],
                       grid.is_periodic(side / 2) ? "periodic" : name_of(scenario.settings.edges[side]));
  }
  output_.write_constant("bed", bed);
  for (const auto& [name, units] :
       {std::pair{"h", "m"}, {"hu", "m2 s-1"}, {"hv", "m2 s-1"}, {"bed", "m"}, {"x", "m"}, {"y", "m"}, {"time", "s"}}) {
    file.dataset(name).set_attribute("units", units);
  }
}

template class FloodWriter<float>;
template class FloodWriter<double>;

FloodCheckpoint::FloodCheckpoint(const std::filesystem::path& path) : file_(Hdf5File::open(path)) {
  file_.require_format(flood_format, flood_format_version);
  const Shape times = file_.dataset("time").shape();
  if (times.size() != 1 || times[0] == 0) throw InputError(file_.name(), " has no finished frame");
  frame_ = times[0] - 1;
  file_.dataset("time").read(&time_, {frame_}, {1});
  file_.dataset("step").read(&steps_, {frame_}, {1});
  const Shape cells = file_.dataset("bed").shape();
  if (cells.size() != 2) throw InputError(file_.name(), ": /bed is ", join(cells, "x"), ", not a 2D grid");
  scenario_.rows = cells[y_axis];
  scenario_.columns = cells[x_axis];

  for_each_number(scenario_, [&](const char* name, double& value) { value = file_.number_attribute(name); });
  scenario_.settings.method = method_named(file_.text_attribute("scheme"));
  scenario_.single_precision = file_.text_attribute("precision") == "single";
  for (int side = 0; side < 4; ++side) {
    const std::string edge = file_.text_attribute(edge_attributes[side]);
    (side / 2 == x_axis ? scenario_.periodic_x : scenario_.periodic_y) = edge == "periodic";
    if (edge != "periodic") scenario_.settings.edges[side] = edge_named(edge);
  }
}

std::vector<double> FloodCheckpoint::bed(const Decomposition& grid) const {
  return read_tile(file_.dataset("bed"), grid);
}

TileWater FloodCheckpoint::water(const Decomposition& grid) const {
  const auto last = [&](const char* name) { return read_tile(file_.dataset(name), grid, {frame_}); };
  return {last("h"), last("hu"), last("hv")};
}

}  // namespace keel::shallow_water
