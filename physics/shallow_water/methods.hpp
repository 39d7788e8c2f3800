/// The finite-volume methods along one axis: a reconstruction within each cell, and a flux between two cells.
#pragma once

#include <keel/physics/shallow_water/cell.hpp>

namespace keel::shallow_water {

/// A cell's values at its two faces. Their `bed` is relative to the cell's own, and the water level appears only as
/// a difference, so that no small depth is ever added to a large altitude.
template <class P>
struct Profile {
  Cell<P> low, high;
  /// The rise of the water surface from the low face to the high one.
  P level_rise;
};

/// What a face needs to know of the cells on its two sides.
template <class P>
struct Adjacent {
  P depth_low, depth_high, bed_rise;
};

template <class P>
KOKKOS_FORCEINLINE_FUNCTION Adjacent<P> adjacent(const Cell<P>& low, const Cell<P>& high) {
  return {low.h, high.h, high.bed - low.bed};
}

/// Bounds on the speeds of the waves that leave a face: `down` <= 0 <= `up`.
template <class P>
struct WaveBounds {
  P down, up;
};

/// What crosses a face. The flux of momentum along the axis is given less the pressure of each cell's own water, so
/// that every term is zero in a lake at rest; over a step in the bed the two cells feel different forces.
template <class P>
struct Flux {
  P mass, push_on_low, push_on_high, cross_momentum;
};

/// Half the generalised minmod of theta a, (a + b) / 2 and theta b.
template <class P>
KOKKOS_FORCEINLINE_FUNCTION P limited_half_slope(P a, P b, P half_theta) {
  const P central = typename P::value_type(0.25) * (a + b);
  const P bound = half_theta * min(abs(a), abs(b));
  return select(a * b > 0, min(max(central, -bound), bound), 0);
}

struct ConstantReconstruction {
  template <class P, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Profile<P> reconstruct(const Cell<P>& /*before*/, const Cell<P>& cell,
                                                            const Cell<P>& /*after*/,
                                                            const Constants<Real>& /*constants*/) {
    const Cell<P> face{cell.h, 0, cell.u, cell.v};
    return {face, face, 0};
  }
};

/// Limited slopes of the water level, the depth and the velocities; the bed's slope is the difference of the first two.
struct LinearReconstruction {
  template <class P, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Profile<P> reconstruct(const Cell<P>& before, const Cell<P>& cell,
                                                            const Cell<P>& after, const Constants<Real>& constants) {
    const P limit = constants.half_theta;
    const P deeper = cell.h - before.h, deeper_after = after.h - cell.h;
    const P h = limited_half_slope(deeper, deeper_after, limit);
    const P level = limited_half_slope(deeper + (cell.bed - before.bed), deeper_after + (after.bed - cell.bed), limit);
    // The bed stays under the cell's water. Otherwise its slopes could dam a film that gravity keeps pulling on.
    const P bed = min(max(level - h, -cell.h), cell.h);
    const P u = limited_half_slope(cell.u - before.u, after.u - cell.u, limit);
    const P v = limited_half_slope(cell.v - before.v, after.v - cell.v, limit);
    return {{cell.h - h, -bed, cell.u - u, cell.v - v}, {cell.h + h, bed, cell.u + u, cell.v + v}, 2 * (h + bed)};
  }
};

struct OneSidedWaves {
  template <class P>
  KOKKOS_FORCEINLINE_FUNCTION static WaveBounds<P> bound(P u_low, P wave_low, P u_high, P wave_high) {
    return {min(min(u_low - wave_low, u_high - wave_high), 0), max(max(u_low + wave_low, u_high + wave_high), 0)};
  }
};

struct SymmetricWaves {
  template <class P>
  KOKKOS_FORCEINLINE_FUNCTION static WaveBounds<P> bound(P u_low, P wave_low, P u_high, P wave_high) {
    const P fastest = max(abs(u_low) + wave_low, abs(u_high) + wave_high);
    return {-fastest, fastest};
  }
};

/// A method is a `reconstruct` and a `bound`.
struct KurganovPetrova : LinearReconstruction, OneSidedWaves {};
struct Hll : ConstantReconstruction, OneSidedWaves {};
struct LaxFriedrichs : ConstantReconstruction, SymmetricWaves {};

/// The central-upwind flux (up F(low) - down F(high) + up down (high - low)) / (up - down) of the water that stands
/// above both beds, as in Chen and Noelle's (2017) hydrostatic reconstruction. No side
/// gives more than `outflow_limit` times its depth: a cap that the CFL condition
/// normally keeps idle, and that rules out a negative depth when a stage outruns it.
template <class Method, class P, class Real>
KOKKOS_FORCEINLINE_FUNCTION Flux<P> face_flux(const Cell<P>& low, const Cell<P>& high, const Adjacent<P>& cells,
                                              Real outflow_limit, const Constants<Real>& constants) {
  const P step = cells.bed_rise + (high.bed - low.bed);
  const P above_low = low.h - max(step, 0), above_high = high.h + min(step, 0);
  const P h_low = max(above_low, 0), h_high = max(above_high, 0);
  const auto is_wet = max(h_low, h_high) > constants.dry_depth;
  if (!any(is_wet)) return {0, 0, 0, 0};

  const WaveBounds<P> waves = Method::bound(low.u, wave_speed(h_low, constants), high.u, wave_speed(h_high, constants));

  const P inverse_spread = select(is_wet, reciprocal_of_normal(waves.up - waves.down), 0);
  const P weight_low = waves.up * inverse_spread, weight_high = -waves.down * inverse_spread;
  const P from_low = min(weight_low * (low.u - waves.down), outflow_limit) * h_low;
  const P from_high = min(weight_high * (waves.up - high.u), outflow_limit) * h_high;

  const P momentum = from_low * low.u - from_high * high.u;
  const P pressure_jump = (Real(0.5) * constants.gravity) * ((h_high + h_low) * (h_high - h_low));
  // A cell whose bed is above its neighbour's surface has all its water pulled down the difference, unless it is
  // too thin to flow: it would then gain speed without end.
  const P pull = select(is_wet, P(constants.gravity), 0);
  const P fall_of_low = (pull * cells.depth_low) * (above_high - h_high);
  const P fall_of_high = (pull * cells.depth_high) * (above_low - h_low);
  return {from_low - from_high, momentum + weight_high * pressure_jump + fall_of_low,
          momentum - weight_low * pressure_jump + fall_of_high, from_low * low.v - from_high * high.v};
}

/// What a cell loses through its two faces along one axis, for each unit of dt / dx.
template <class P>
struct Loss {
  P mass, momentum, cross_momentum;
  /// No water crosses either face, so the cell keeps no momentum along the axis: a puddle in a pit comes to rest.
  typename P::Mask is_shut;
};

template <class P, class Real>
KOKKOS_FORCEINLINE_FUNCTION Loss<P> loss_between(const Flux<P>& low, const Flux<P>& high, P depth, P level_rise,
                                                 const Constants<Real>& constants) {
  return {high.mass - low.mass, (high.push_on_low - low.push_on_high) + (constants.gravity * depth) * level_rise,
          high.cross_momentum - low.cross_momentum, (low.mass == 0) & (high.mass == 0)};
}

}  // namespace keel::shallow_water
