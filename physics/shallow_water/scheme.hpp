#pragma once

#include <keel/core/host_results.hpp>
#include <keel/parallel/time_stepper.hpp>
#include <keel/physics/shallow_water/cell.hpp>
#include <keel/physics/shallow_water/settings.hpp>

namespace keel::shallow_water {

/// The shallow-water equations as a GridScheme: the fields of one tile and the kernels on them. `Solver` is the
/// usual way in. Compiled for float and double on the default execution space.
template <class Real>
class Scheme {
 public:
  using Exec = Kokkos::DefaultExecutionSpace;
  /// A tile with the ghost layers of `halo_options().widths`.
  using Field = Kokkos::View<Real**, Kokkos::LayoutStride, Exec::memory_space>;

  /// Collective. `bed` holds the tile's heights, row by row; NaN marks a solid cell. The grid starts dry.
  Scheme(const Exec& exec, const Decomposition& grid, const Settings& settings, std::span<const double> bed);

  /// The memory that a tile of `rows` x `columns` cells takes.
  static double bytes_for(double rows, double columns);

  const Decomposition& grid() const { return grid_; }
  const Settings& settings() const { return settings_; }
  const HaloOptions& halo_options() const { return halo_options_; }
  int substeps() const { return settings_.method == Method::kp07 ? 2 : 1; }

  /// h, hu and hv.
  const std::tuple<Field, Field, Field>& inputs(int substep) const { return water_[substep]; }

  /// Heights above `datum()`, and `solid_bed` in solid cells.
  const Field& bed() const { return bed_; }

  /// The lowest bed for float, whose digits then go to the relief and not to the altitude; 0 for double.
  double datum() const { return datum_; }

  void apply(const Exec& exec, int substep, double dt, const Box& cells) {
    apply(exec, substep, dt, std::span(&cells, 1));
  }
  /// Up to four boxes in one launch.
  void apply(const Exec& exec, int substep, double dt, std::span<const Box> boxes);
  void end_step();
  double stable_step(const Exec& exec);

  /// The depth and the speed of each cell, NaN if it is solid. They borrow the buffer of the next step.
  std::pair<Field, Field> depth_and_speed(const Exec& exec) const;

  /// Call it after changing the state by other means than `apply`.
  void forget_rate() { knows_rate_ = false; }

 private:
  void set_bed(const Exec& exec, std::span<const double> bed);
  void drive_edges(const Exec& exec, int substep, const Box& cells) const;
  Real* origin(const Field& field) const;
  Planes<Real> planes(int substep) const;
  auto tile_state() const;

  Decomposition grid_;
  Settings settings_;
  HaloOptions halo_options_;
  Constants<Real> constants_;
  double datum_ = 0;
  /// The signal rate of the water that inflow and level edges hold outside the grid.
  double edge_rate_ = 0;

  std::array<std::tuple<Field, Field, Field>, 2> water_;
  Field bed_;
  /// Each step's last stage finds the largest signal rate in one slot and clears the other.
  Kokkos::View<Real*, Exec::memory_space> rates_;
  HostResults<Real> rate_on_host_;
  int rate_slot_ = 0;
  bool knows_rate_ = false;
};

}  // namespace keel::shallow_water
