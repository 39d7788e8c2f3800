/// A map's state is one number or a Kokkos::Array of them. These functions treat both alike.
#pragma once

#include <keel/physics/maps/detail/twin.hpp>

namespace keel::maps::detail {

template <class State>
struct StateTraits {
  static constexpr int dimension = 1;
  using Real = State;
  template <class Other>
  using With = Other;
};

template <class Number, std::size_t D>
struct StateTraits<Kokkos::Array<Number, D>> {
  static constexpr int dimension = int(D);
  using Real = Number;
  template <class Other>
  using With = Kokkos::Array<Other, D>;
};

template <class State>
inline constexpr int dimension_of = StateTraits<std::remove_const_t<State>>::dimension;
template <class State>
using RealOf = typename StateTraits<State>::Real;
/// A state of the same shape, made of `Real`.
template <class State, class Real>
using StateWith = typename StateTraits<State>::template With<Real>;

template <class State>
KOKKOS_FORCEINLINE_FUNCTION auto& component(State& state, [[maybe_unused]] int d) {
  if constexpr (std::is_same_v<std::remove_const_t<State>, RealOf<std::remove_const_t<State>>>) {
    return state;
  } else {
    return state[d];
  }
}

/// `state` with each component converted to `Real`.
template <class Real, class State>
KOKKOS_FORCEINLINE_FUNCTION StateWith<State, Real> convert(const State& state) {
  StateWith<State, Real> result;
  KEEL_UNROLL
  for (int d = 0; d < dimension_of<State>; ++d) component(result, d) = Real(component(state, d));
  return result;
}

template <class Mask, class State>
KOKKOS_FORCEINLINE_FUNCTION State select_state(Mask condition, const State& if_true, State if_false) {
  KEEL_UNROLL
  for (int d = 0; d < dimension_of<State>; ++d) {
    component(if_false, d) = select(condition, component(if_true, d), component(if_false, d));
  }
  return if_false;
}

template <class State>
KOKKOS_FORCEINLINE_FUNCTION auto same_state(const State& a, const State& b) {
  auto same = same_bits(component(a, 0), component(b, 0));
  KEEL_UNROLL
  for (int d = 1; d < dimension_of<State>; ++d) same = same & same_bits(component(a, d), component(b, d));
  return same;
}

/// A state of packs, laid out in memory so that single lanes can be read and written.
template <class State>
class LaneTable {
  using Real = RealOf<State>;
  using T = typename Real::value_type;

 public:
  LaneTable() = default;

  KOKKOS_FORCEINLINE_FUNCTION explicit LaneTable(const State& state) {
    KEEL_UNROLL
    for (int d = 0; d < dimension_of<State>; ++d) component(state, d).store(values_[d]);
  }

  KOKKOS_FORCEINLINE_FUNCTION State packed() const {
    State state;
    KEEL_UNROLL
    for (int d = 0; d < dimension_of<State>; ++d) component(state, d) = Real::load(values_[d]);
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION StateWith<State, T> operator[](int lane) const {
    StateWith<State, T> state;
    KEEL_UNROLL
    for (int d = 0; d < dimension_of<State>; ++d) component(state, d) = values_[d][lane];
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const StateWith<State, T>& state) {
    KEEL_UNROLL
    for (int d = 0; d < dimension_of<State>; ++d) values_[d][lane] = component(state, d);
  }

 private:
  T values_[dimension_of<State>][Real::width];
};

}  // namespace keel::maps::detail
