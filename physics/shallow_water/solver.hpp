#pragma once

#include <functional>
#include <keel/physics/shallow_water/scheme.hpp>

namespace keel::shallow_water {

/// A tile's depths and discharges on the host, row by row. Empty discharges mean water at rest.
struct TileWater {
  std::vector<double> h, hu{}, hv{};
};

/// Over all cells that are not solid.
struct Diagnostics {
  /// In m^3.
  double volume;
  double min_depth, max_depth, max_speed;
};

/// Solves the shallow-water equations on a grid indexed (y, x). The solution has the same bits for any number of
/// ranks and threads, and on the host and the GPU. Calls that take `exec` are collective.
template <class Real>
class Solver {
 public:
  using Exec = Kokkos::DefaultExecutionSpace;
  using Field = typename Scheme<Real>::Field;

  /// `bed` holds the heights of this rank's tile, row by row; NaN marks a solid cell. The grid starts dry, at time 0.
  Solver(const Exec& exec, const Decomposition& grid, const Settings& settings, std::span<const double> bed)
      : scheme_(exec, grid, settings, bed), stepper_(exec, scheme_) {}
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// Depths must be finite and not negative. Solid cells stay dry, whatever they are given.
  void set_water(const Exec& exec, const TileWater& water);

  /// Turns the water levels of this rank's cells into depths over the bed as it was rounded, so that equal levels
  /// make a lake at rest in float too. Not collective.
  std::vector<double> depths_below(const Exec& exec, std::vector<double> levels) const;

  void set_clock(double time, std::int64_t steps) { stepper_.set_clock(time, steps); }

  /// Steps to exactly `target`. See TimeStepper::advance_to.
  bool advance_to(const Exec& exec, double target, const std::function<bool()>& go_on = [] { return true; });

  /// One step, shortened if it would pass `limit`.
  void step(const Exec& exec, double limit = infinity<double>) { stepper_.step(exec, limit); }

  double time() const { return stepper_.time(); }
  std::int64_t steps() const { return stepper_.steps(); }
  const Decomposition& grid() const { return scheme_.grid(); }
  const Settings& settings() const { return scheme_.settings(); }

  /// This rank's tile with `ghosts()` layers around it. Ask again after a step, which may swap buffers.
  const Field& h() const { return std::get<0>(scheme_.inputs(0)); }
  const Field& hu() const { return std::get<1>(scheme_.inputs(0)); }
  const Field& hv() const { return std::get<2>(scheme_.inputs(0)); }
  GhostWidths ghosts() const { return scheme_.halo_options().widths; }

  /// Waits for `exec`.
  Diagnostics diagnostics(const Exec& exec) const;

 private:
  Scheme<Real> scheme_;
  TimeStepper<Scheme<Real>> stepper_;
};

}  // namespace keel::shallow_water
