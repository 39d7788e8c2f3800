/// The state of one cell, and the physics that needs no neighbour. `P` is a StrictPack: no operation here or in the
/// fluxes depends on the back end, so neither does the solution.
#pragma once

#include <keel/core/backend.hpp>
#include <keel/core/normal_math.hpp>
#include <keel/core/prefetch.hpp>

namespace keel::shallow_water {

/// The height that stands for a cell without data: a wall that no water tops.
inline constexpr double solid_bed = 1e15;

template <class Real>
struct Constants {
  Real gravity, dry_depth, half_theta, inverse_dx, inverse_dy;
  /// g n^2
  Real friction;
};

/// Depth and discharges.
template <class P>
struct Water {
  P h, hu, hv;
};

/// h, hu and hv as pointers to the tile's first own cell.
template <class Real>
struct Planes {
  Real *h = nullptr, *hu = nullptr, *hv = nullptr;

  template <class P>
  KOKKOS_FORCEINLINE_FUNCTION Water<P> load(std::int64_t at) const {
    return {P::load(h + at), P::load(hu + at), P::load(hv + at)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_at(std::int64_t at) const {
    prefetch(h + at), prefetch(hu + at), prefetch(hv + at);
  }
};

/// Depth, bed height and velocities. Along an axis, `u` is the velocity along it and `v` the one across it.
template <class P>
struct Cell {
  P h, bed, u, v;
};

/// The velocity is the discharge over a depth that is kept away from zero.
template <class P, class Real>
KOKKOS_FORCEINLINE_FUNCTION Cell<P> to_cell(const Water<P>& water, P bed, const Constants<Real>& constants) {
  const P inverse_depth = reciprocal_of_normal(max(water.h, constants.dry_depth));
  return {water.h, bed, water.hu * inverse_depth, water.hv * inverse_depth};
}

/// The same cell as seen along the other axis.
template <class P>
KOKKOS_FORCEINLINE_FUNCTION Cell<P> turned(const Cell<P>& cell) {
  return {cell.h, cell.bed, cell.v, cell.u};
}

/// Never zero, which spares the fluxes a division by zero.
template <class P, class Real>
KOKKOS_FORCEINLINE_FUNCTION P wave_speed(P depth, const Constants<Real>& constants) {
  return sqrt_of_normal(max(constants.gravity * depth, Real(1e-24)));
}

/// The cells that the fastest signal crosses in a second, or infinity if the state is not finite. A film on a steep
/// slope gains speed faster than its waves tell, so the fall to the lowest neighbour counts as depth too.
template <class P, class Real>
KOKKOS_FORCEINLINE_FUNCTION P signal_rate(const Water<P>& water, P bed, P lowest_bed,
                                          const Constants<Real>& constants) {
  const Cell<P> cell = to_cell(water, bed, constants);
  const P fall = select(cell.h > constants.dry_depth, bed - lowest_bed, 0);
  const P wave = wave_speed(max(cell.h, Real(0.25) * fall), constants);
  const P rate = max((abs(cell.u) + wave) * constants.inverse_dx, (abs(cell.v) + wave) * constants.inverse_dy);
  return select(cell.h + abs(cell.u) + abs(cell.v) < infinity<Real>, rate, infinity<Real>);
}

/// x^(-1/3) by Newton's method, because the libraries' cube roots differ between back ends.
template <class P>
KOKKOS_FORCEINLINE_FUNCTION P inverse_cube_root(P x) {
  using Real = typename P::value_type;
  // Dividing a float's bits by -3 does so to its exponent, which is right to within 4%.
  P root =
      P::generate([&](int lane) { return bit_cast<float>(0x54a2fa8cU - bit_cast<std::uint32_t>(float(x[lane])) / 3); });
  const P third = x * Real(1. / 3);
  KEEL_UNROLL
  for (int step = 0; step < (sizeof(Real) == 4 ? 3 : 4); ++step) {
    root = root * (Real(4. / 3) - (third * root) * (root * root));
  }
  return root;
}

/// Manning friction over `dt`, fully implicit: q (1 + dt g n^2 |q| / h^(7/3)) = q before. It cannot turn the flow
/// round, and a thin film settles at Manning's velocity however long the step.
template <class P, class Real>
KOKKOS_FORCEINLINE_FUNCTION Water<P> with_friction(const Water<P>& water, Real dt, const Constants<Real>& constants) {
  const P root = inverse_cube_root(max(water.h, constants.dry_depth));
  const P inverse_depth = root * root * root;
  const P u = water.hu * inverse_depth, v = water.hv * inverse_depth;
  const P drag =
      (dt * P(constants.friction)) * (inverse_depth * root) * sqrt_of_normal(max(u * u + v * v, Real(1e-24)));
  const P kept = reciprocal_of_normal(Real(0.5) + sqrt(Real(0.25) + drag));
  return {water.h, kept * water.hu, kept * water.hv};
}

}  // namespace keel::shallow_water
