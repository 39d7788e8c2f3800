/// The largest Lyapunov exponent, from the growth of a tangent vector. No step takes a logarithm: the vector is kept in
/// range by exact powers of two, which are counted.
#pragma once

#include <keel/physics/maps/detail/state.hpp>

namespace keel::maps::detail {

/// ln(value * 2^twos). A series, because the host's and the GPU's `log` differ in the last bit.
KOKKOS_INLINE_FUNCTION double portable_log(double value, std::int64_t twos) {
  if (value == 0) return -infinity<double>;
  int exponent = 0;
  using Strict = StrictPack<double, 1>;
  const double mantissa = std::frexp(value, &exponent);
  const bool is_low = mantissa < 0.7071;
  const Strict near_one = is_low ? 2 * mantissa : mantissa;
  const Strict s = (near_one - 1) / (near_one + 1);
  Strict series = 0;
  KEEL_UNROLL
  for (int power = 21; power > 0; power -= 2) series = series * (s * s) + 2.0 / power;
  return (Strict(double(twos + exponent - is_low)) * 0.6931471805599453 + series * s)[0];
}

template <class State>
KOKKOS_FORCEINLINE_FUNCTION RealOf<State> largest_component(const State& state) {
  RealOf<State> largest = abs(component(state, 0));
  KEEL_UNROLL
  for (int d = 1; d < dimension_of<State>; ++d) largest = max(largest, abs(component(state, d)));
  return largest;
}

template <class State>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(const State& state) {
  bool finite = true;
  KEEL_UNROLL
  for (int d = 0; d < dimension_of<State>; ++d) finite = finite && abs(component(state, d)) < infinity<RealOf<State>>;
  return finite;
}

/// Whether a tangent vector has left the range in which the next step can neither overflow nor underflow.
template <class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION auto needs_rescaling(Real size) {
  constexpr T bound = sizeof(T) == 8 ? T(0x1p120) : T(0x1p24);
  return (size > bound) | (size < 1 / bound);
}

template <class State>
KOKKOS_INLINE_FUNCTION State rescaled(const State& tangent, std::int64_t* twos) {
  using T = typename RealOf<State>::value_type;
  LaneTable<State> lanes(tangent);
  for (int lane = 0; lane < RealOf<State>::width; ++lane) {
    auto vector = lanes[lane];
    const T size = largest_component(vector);
    if (!needs_rescaling<T>(size) || !is_finite(vector)) continue;
    int exponent = 0;
    std::frexp(size, &exponent);
    twos[lane] += exponent;
    KEEL_UNROLL
    for (int d = 0; d < dimension_of<State>; ++d) component(vector, d) = std::ldexp(component(vector, d), -exponent);
    lanes.set(lane, vector);
  }
  return lanes.packed();
}

template <class Map, class State, class Real>
KOKKOS_FORCEINLINE_FUNCTION LaneTable<Real> lyapunov_exponents(const Map& map, State state, Real parameter,
                                                               std::int64_t steps) {
  using T = typename Real::value_type;
  State tangent;
  // An irrational slope, so as not to start in a subspace that a symmetry of the map keeps.
  KEEL_UNROLL
  for (int d = 0; d < dimension_of<State>; ++d) component(tangent, d) = 1 / (1 + Real(0.6180339887498949) * d);
  std::int64_t twos[Real::width] = {};
  for (std::int64_t step = 0; step < steps; ++step) {
    state = map(state, parameter);
    tangent = map.tangent(state, parameter, tangent);
    if (any(needs_rescaling<T>(largest_component(tangent)))) tangent = rescaled(tangent, twos);
  }

  const LaneTable<State> states(state), tangents(tangent);
  LaneTable<Real> exponents;
  for (int lane = 0; lane < Real::width; ++lane) {
    const bool is_defined = is_finite(states[lane]) && is_finite(tangents[lane]);
    const double growth = portable_log(largest_component(tangents[lane]), twos[lane]);
    exponents.set(lane, is_defined ? T(growth / double(steps)) : quiet_nan<T>);
  }
  return exponents;
}

}  // namespace keel::maps::detail
