#include "flood.hpp"

#include <iomanip>
#include <keel/core/device.hpp>
#include <keel/io/shallow_water/flood_picture.hpp>

#include "blame.hpp"
#include "expression.hpp"
#include "report.hpp"
#include "stop_signal.hpp"

namespace keel::cli {
namespace {

using shallow_water::x_axis, shallow_water::y_axis;

void set_edges(const FloodOptions& options, shallow_water::Scenario& scenario) {
  std::array<bool, 4> is_periodic{scenario.periodic_y, scenario.periodic_y, scenario.periodic_x, scenario.periodic_x};
  for (int side = 0; side < 4; ++side) {
    const std::optional<std::string>& name = options.edges[side] ? options.edges[side] : options.boundary;
    if (!name) continue;
    is_periodic[side] = name == "periodic";
    if (is_periodic[side]) continue;
    scenario.settings.edges[side] = blaming(edge_options[side], [&] { return shallow_water::edge_named(*name); });
  }
  for (const int side : {0, 2}) {
    if (is_periodic[side] == is_periodic[side + 1]) continue;
    throw InputError(edge_options[side], " and ", edge_options[side + 1], " must both be periodic, or neither");
  }
  scenario.periodic_y = is_periodic[0];
  scenario.periodic_x = is_periodic[2];
}

void apply_options(const FloodOptions& options, shallow_water::Scenario& scenario) {
  shallow_water::Settings& settings = scenario.settings;
  for (const auto& [name, given, setting] : {std::tuple{"--gravity", options.gravity, &settings.gravity},
                                             {"--manning", options.manning, &settings.manning},
                                             {"--cfl", options.cfl, &settings.cfl},
                                             {"--theta", options.theta, &settings.theta},
                                             {"--dry-depth", options.dry_depth, &settings.dry_depth}}) {
    if (!given) continue;
    *setting = *given;
    blaming(name, [&] { settings.check(); });
  }
  if (options.scheme)
    settings.method = blaming("--scheme", [&] { return shallow_water::method_named(*options.scheme); });
  if (options.precision) scenario.single_precision = options.precision == "single";
  scenario.end_time = options.end_time.value_or(scenario.end_time);
  scenario.save_every = options.save_every.value_or(scenario.save_every);
  if (scenario.save_every > 0 && scenario.end_time / scenario.save_every > 1e12) {
    throw InputError("--save-every: ", scenario.save_every, " s makes more than 1e12 frames");
  }
  set_edges(options, scenario);
}

/// The grid and the inputs of a run, checked before any file is written.
class FloodSetup {
 public:
  FloodSetup(const Communicator& comm, const FloodOptions& options) : options_(options) {
    if (!options.restart.empty()) comm.collectively([&] { checkpoint_.emplace(options.restart); });
    if (checkpoint_) scenario = checkpoint_->scenario();
    apply_options(options, scenario);
    const bool has_own_grid = !options.terrain.empty() || !options.cells.empty();
    if (!checkpoint_) check_fresh_start(has_own_grid);
    if (checkpoint_ && scenario.end_time < checkpoint_->time()) {
      throw InputError("--end-time: ", scenario.end_time, " is before the time of ", options.restart, ", ",
                       checkpoint_->time());
    }

    const std::vector<double> heights = has_own_grid ? set_grid(comm) : std::vector<double>{};
    const std::string source = !options.rank_grid.empty() ? "--rank-grid"
                               : !options.cells.empty()   ? "--cells"
                               : has_own_grid             ? options.terrain
                                                          : options.restart;
    blaming(source, [&] {
      grid.emplace(scenario.decompose(comm.mpi(), {options.rank_grid.rbegin(), options.rank_grid.rend()}));
      require_room();
    });
    if (!options.terrain.empty()) bed = scatter<double>(*grid, heights);
    comm.collectively([&] {
      if (!options.cells.empty()) bed = sample("--bed", options.bed.value_or("0"));
      if (checkpoint_) take_bed_of_checkpoint(has_own_grid);
    });
  }

  template <class Real>
  void fill(const Kokkos::DefaultExecutionSpace& exec, shallow_water::Solver<Real>& solver) const {
    const Communicator& comm = grid->comm();
    if (checkpoint_) {
      blaming("--restart",
              [&] { solver.set_water(exec, comm.collectively([&] { return checkpoint_->water(*grid); })); });
      solver.set_clock(checkpoint_->time(), checkpoint_->steps());
      return;
    }
    const char* source = options_.level ? "--level" : "--depth";
    shallow_water::TileWater water;
    comm.collectively([&] {
      water.h = sample(source, options_.level.value_or(options_.depth.value_or("0")));
      if (options_.level) water.h = solver.depths_below(exec, std::move(water.h));
      if (options_.velocity_x) water.hu = sample("--velocity-x", *options_.velocity_x);
      if (options_.velocity_y) water.hv = sample("--velocity-y", *options_.velocity_y);
    });
    for (std::vector<double>* discharge : {&water.hu, &water.hv}) {
      for (std::size_t k = 0; k < discharge->size(); ++k) (*discharge)[k] *= water.h[k];
    }
    blaming(source, [&] { solver.set_water(exec, water); });
  }

  shallow_water::Scenario scenario;
  std::optional<Decomposition> grid;
  std::vector<double> bed;

 private:
  void check_fresh_start(bool has_own_grid) const {
    using Kind = shallow_water::Edge::Kind;
    const auto& edges = scenario.settings.edges;
    const bool is_fed =
        std::any_of(edges.begin(), edges.end(), [](auto e) { return e.kind == Kind::inflow || e.kind == Kind::level; });
    if (!has_own_grid)
      throw InputError("a grid is needed: give --terrain FILE.asc, --cells NX NY or --restart FILE.h5");
    if (!options_.depth && !options_.level && !is_fed) throw InputError("water is needed: give --depth or --level");
    if (!options_.end_time) throw InputError("--end-time is needed");
  }

  /// Returns a terrain's heights on the root.
  std::vector<double> set_grid(const Communicator& comm) {
    shallow_water::Terrain terrain;
    shallow_water::TerrainGrid& given = terrain.grid;
    if (options_.terrain.empty()) {
      given = {options_.cells[0], options_.cells[1], 1, 1};
      if (!options_.extent.empty()) {
        given.dx = options_.extent[0] / double(given.columns);
        given.dy = options_.extent[1] / double(given.rows);
      }
    } else {
      comm.on_root([&] { terrain = shallow_water::read_esri_ascii(options_.terrain, options_.terrain_units); });
      comm.broadcast(given);
      ProgressBar("", comm.is_root())
          .log(concat(options_.terrain, ": ", given.columns, " x ", given.rows, " cells of ", std::setprecision(4),
                      given.dx, " x ", given.dy, " m", given.was_in_degrees ? ", converted from degrees" : ""));
    }
    auto ours = std::tie(scenario.columns, scenario.rows, scenario.settings.dx, scenario.settings.dy, scenario.west,
                         scenario.south);
    const auto theirs = std::tie(given.columns, given.rows, given.dx, given.dy, given.west, given.south);
    if (checkpoint_ && ours != theirs)
      throw InputError("--restart: ", options_.restart, " has another grid than the options");
    ours = theirs;
    blaming(options_.terrain.empty() ? "--extent" : options_.terrain, [&] { scenario.settings.check(); });
    return std::move(terrain.heights);
  }

  /// Ranks on a node share its memory. Besides the solver's fields, the host holds the inputs in double.
  void require_room() const {
    const auto rows = double(grid->tile().extent(y_axis)), columns = double(grid->tile().extent(x_axis));
    const double fields = scenario.single_precision ? shallow_water::Scheme<float>::bytes_for(rows, columns)
                                                    : shallow_water::Scheme<double>::bytes_for(rows, columns);
    const double inputs =
        rows * columns * sizeof(double) * (checkpoint_ || options_.velocity_x || options_.velocity_y ? 6 : 4);
    constexpr bool on_gpu = is_gpu<Kokkos::DefaultExecutionSpace>;
    const double on_node = global_sum(grid->comm().node(), inputs + (on_gpu ? 0 : fields));
    grid->comm().collectively([&] {
      const std::string what = concat("a grid of ", scenario.columns, " x ", scenario.rows, " cells");
      if (on_gpu) require_memory<Kokkos::DefaultExecutionSpace::memory_space>(fields, what);
      require_memory<Kokkos::HostSpace>(on_node, what);
    });
  }

  void take_bed_of_checkpoint(bool has_own_grid) {
    const std::vector<double> given = std::exchange(bed, checkpoint_->bed(*grid));
    // Another machine's sine or exponential may differ in the last digits.
    const auto agree = [](double a, double b) {
      return std::abs(a - b) <= 1e-9 * (1 + std::abs(a)) || (std::isnan(a) && std::isnan(b));
    };
    if (has_own_grid && !std::equal(given.begin(), given.end(), bed.begin(), agree)) {
      throw InputError("--restart: ", options_.restart, " has another bed than the options");
    }
  }

  /// An expression at the centres of this rank's cells.
  std::vector<double> sample(const std::string& option, const std::string& text) const {
    const Expression expression(option, text);
    const GridGeometry geometry = scenario.geometry();
    const Box& tile = grid->tile();
    if (expression.is_constant()) return std::vector(tile.size(), expression(0, 0));
    std::vector<double> values(tile.size());
    expression.sample(values, [&](std::int64_t k) {
      const std::int64_t row = k / tile.extent(x_axis), column = k % tile.extent(x_axis);
      return std::array{geometry.centre(x_axis, tile.begin[x_axis] + column),
                        geometry.centre(y_axis, tile.begin[y_axis] + row), 0.0};
    });
    return values;
  }

  const FloodOptions& options_;
  std::optional<shallow_water::FloodCheckpoint> checkpoint_;
};

template <class Real>
FloodResult run_in_precision(const FloodSetup& setup, const FloodOptions& options) {
  const Kokkos::DefaultExecutionSpace exec;
  const Decomposition& grid = *setup.grid;
  const shallow_water::Scenario& scenario = setup.scenario;
  shallow_water::Solver<Real> solver(exec, grid, scenario.settings, setup.bed);
  setup.fill(exec, solver);

  std::optional<StopSignal> stop;
  std::optional<shallow_water::FloodWriter<Real>> writer;
  if (!options.output.empty()) {
    stop.emplace();
    writer.emplace(grid, scenario, setup.bed, options.output, options.if_exists, options.provenance);
  }
  ProgressBar progress("shallow-water", grid.comm().is_root());
  const auto save_frame = [&] {
    if (writer) writer->append(exec, solver);
    const shallow_water::Diagnostics now = solver.diagnostics(exec);
    progress.log(concat("t = ", solver.time(), " s, step ", solver.steps(), ": volume ", std::setprecision(12),
                        now.volume, " m3, depth up to ", std::setprecision(4), now.max_depth, " m, speed up to ",
                        now.max_speed, " m/s"));
    return now;
  };

  const double start_time = solver.time();
  const std::int64_t start_step = solver.steps();
  shallow_water::Diagnostics last = save_frame();
  const double initial_volume = last.volume;
  bool is_stopped = false;
  double seconds = 0;
  while (solver.time() < scenario.end_time && !is_stopped) {
    const Kokkos::Timer timer;
    solver.advance_to(exec, scenario.next_frame_after(solver.time()), [&] {
      progress.update((solver.time() - start_time) / (scenario.end_time - start_time));
      is_stopped = stop && global_max(grid.comm(), int(stop->is_raised())) != 0;
      return !is_stopped;
    });
    seconds += timer.seconds();
    last = save_frame();
  }
  is_stopped = solver.time() < scenario.end_time;
  if (is_stopped) progress.log(concat("stopped by a signal; go on with --restart ", options.output));

  if (!options.picture.empty()) {
    const std::vector<Real> depth = tile_to_host(exec, grid, solver.h(), solver.ghosts());
    const auto image = shallow_water::draw_flood(grid, scenario.geometry(), setup.bed,
                                                 std::vector<double>(depth.begin(), depth.end()), solver.time());
    grid.comm().on_root([&] { image->write_png(options.picture, options.if_exists); });
  }
  return {solver.steps(), solver.time(), initial_volume,
          last,           is_stopped,    double(grid.global_size()) * double(solver.steps() - start_step) / seconds};
}

}  // namespace

FloodResult run_flood(const Communicator& comm, const FloodOptions& options) {
  const FloodSetup setup(comm, options);
  return setup.scenario.single_precision ? run_in_precision<float>(setup, options)
                                         : run_in_precision<double>(setup, options);
}

}  // namespace keel::cli
