#pragma once

#include <array>
#include <keel/parallel/staging.hpp>
#include <string>

namespace keel::shallow_water {

/// Grids and Views are indexed (y, x).
inline constexpr int y_axis = 0, x_axis = 1;

enum class Method {
  /// Kurganov and Petrova's second-order central-upwind scheme, with two Runge-Kutta stages.
  kp07,
  /// First order, with the flux of Harten, Lax and van Leer.
  hll,
  /// First order, with the local Lax-Friedrichs (Rusanov) flux.
  lax_friedrichs
};

/// What lies beyond one side of the grid. It is ignored along a periodic axis.
struct Edge {
  enum class Kind { wall, open, inflow, level };
  Kind kind = Kind::wall;
  double value = 0;

  static Edge wall() { return {}; }
  /// The water beyond is like that of the last cell, so it can leave and enter.
  static Edge open() { return {Kind::open}; }
  /// `discharge` m^2/s enter along the whole side, at the critical depth or above it.
  static Edge inflow(double discharge) { return {Kind::inflow, discharge}; }
  /// The water surface beyond is held at this height.
  static Edge level(double height) { return {Kind::level, height}; }
};

struct Settings {
  /// The cell size, in metres.
  double dx = 1, dy = 1;
  Method method = Method::kp07;
  double gravity = 9.81;
  /// Manning's n, in s / m^(1/3); 0 for no friction.
  double manning = 0;
  /// The step is cfl * min(dx / speed along x, dy / speed along y). At most 0.25, the limit for non-negative depths.
  double cfl = 0.25;
  /// The limiter of kp07: from 1, the most diffusive, to 2.
  double theta = 1.3;
  /// Water that is no deeper does not flow.
  double dry_depth = 1e-6;
  /// The sides of lowest and highest y, then of lowest and highest x: `edges[2 * axis + side]`.
  std::array<Edge, 4> edges{};
  Staging staging = Staging::automatic;

  Edge& south() { return edges[0]; }
  Edge& north() { return edges[1]; }
  Edge& west() { return edges[2]; }
  Edge& east() { return edges[3]; }

  /// Throws an InputError that names the first setting that is out of range.
  void check() const;
};

/// "kp07", "hll" or "lax-friedrichs", and back.
std::string name_of(Method method);
Method method_named(const std::string& name);

/// "wall", "open", "inflow=0.18" or "level=0.33", and back.
std::string name_of(const Edge& edge);
Edge edge_named(const std::string& name);

}  // namespace keel::shallow_water
