/// The HDF5 file of a shallow-water run. Every frame is also a checkpoint.
#pragma once

#include <keel/io/grid_output.hpp>
#include <keel/physics/shallow_water/solver.hpp>

namespace keel::shallow_water {

/// All of a run but its fields.
struct Scenario {
  std::int64_t columns = 0, rows = 0;
  /// The south-west corner.
  double west = 0, south = 0;
  bool periodic_x = false, periodic_y = false;
  Settings settings{};
  bool single_precision = false;
  double end_time = 0;
  /// The time between frames; 0 for only the first and the last.
  double save_every = 0;

  Decomposition decompose(MPI_Comm comm, std::vector<int> rank_grid = {}) const {
    return {comm, {rows, columns}, {{periodic_y, periodic_x}, std::move(rank_grid)}};
  }
  GridGeometry geometry() const { return {{south, west, 0}, {settings.dy, settings.dx, 1}}; }

  /// The first multiple of `save_every` after `time`, or the end time.
  double next_frame_after(double time) const;
};

/// Collective.
template <class Real>
class FloodWriter {
 public:
  /// `bed` is this rank's tile, as the Solver took it. `options` is free text for the file's provenance.
  FloodWriter(const Decomposition& grid, const Scenario& scenario, std::span<const double> bed,
              const std::filesystem::path& path, IfExists if_exists = IfExists::refuse,
              const std::string& options = "");

  void append(const Kokkos::DefaultExecutionSpace& exec, const Solver<Real>& solver) {
    output_.append(exec, solver.time(), solver.steps(), solver.ghosts(), solver.h(), solver.hu(), solver.hv());
  }

 private:
  GridOutput<Real> output_;
};

/// The last finished frame of a file, for any decomposition. Each rank reads alone.
class FloodCheckpoint {
 public:
  explicit FloodCheckpoint(const std::filesystem::path& path);

  const Scenario& scenario() const { return scenario_; }
  double time() const { return time_; }
  std::int64_t steps() const { return steps_; }
  std::vector<double> bed(const Decomposition& grid) const;
  TileWater water(const Decomposition& grid) const;

 private:
  Hdf5File file_;
  Scenario scenario_;
  std::int64_t frame_ = 0, steps_ = 0;
  double time_ = 0;
};

}  // namespace keel::shallow_water
