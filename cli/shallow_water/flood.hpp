/// A run of `keel shallow-water`, from its options to its results.
#pragma once

#include <keel/io/shallow_water/esri_ascii.hpp>
#include <keel/io/shallow_water/flood_file.hpp>

namespace keel::cli {

/// What is not given keeps its default, or on a restart the checkpoint's value.
struct FloodOptions {
  std::string terrain, restart;
  shallow_water::TerrainUnits terrain_units = shallow_water::TerrainUnits::automatic;
  std::vector<std::int64_t> cells;
  std::vector<double> extent;
  std::vector<int> rank_grid;
  std::optional<std::string> bed, depth, level, velocity_x, velocity_y;
  std::optional<std::string> boundary, scheme, precision;
  /// South, north, west and east.
  std::array<std::optional<std::string>, 4> edges;
  std::optional<double> end_time, save_every, gravity, manning, cfl, theta, dry_depth;

  std::string output, picture, provenance;
  IfExists if_exists = IfExists::refuse;
};

inline constexpr std::array edge_options{"--south", "--north", "--west", "--east"};

struct FloodResult {
  std::int64_t steps;
  double time, initial_volume;
  shallow_water::Diagnostics end;
  /// A signal ended the run early.
  bool was_stopped;
  double cell_steps_per_second;
};

FloodResult run_flood(const Communicator& comm, const FloodOptions& options);

}  // namespace keel::cli
