/// Iterates a map for many values of its parameter.
///
/// A map is a functor `State operator()(State state, Real parameter) const`, where State is Real or a Kokkos::Array of
/// it. Its result must depend on its arguments alone. If Real is a template parameter, it is a SIMD pack that never
/// fuses a product into a sum, and orbits have the same bits on every back end. A functor of plain float or double
/// works too, with whatever rounding the compiler gives it. Optional members:
///
///   State tangent(state, parameter, State vector)  the Jacobian times `vector`, for Lyapunov exponents
///   Mask simplifies(state, parameter)              where `simplified` gives the same bits, now and at all later steps
///   State simplified(state, parameter)             a cheaper form of the map
#pragma once

#include <keel/core/error.hpp>
#include <keel/physics/maps/detail/launch.hpp>
#include <keel/physics/maps/detail/sweep_kernel.hpp>

namespace keel::maps {

inline constexpr std::int64_t longest_transient = 50'000'000'000;

namespace detail {

template <class Exec, class Map, class Parameters, class Start, class Orbit, class Exponents>
void launch_sweep(const Exec& exec, const Map& map, const Parameters& parameters, const Start& start,
                  std::int64_t transient, const Orbit& orbit, std::int64_t lyapunov_steps, const Exponents& exponents) {
  using T = typename Parameters::non_const_value_type;
  static_assert(std::is_floating_point_v<T> && std::is_same_v<T, typename Orbit::value_type>,
                "keel::maps::sweep: the parameters and the orbit must both be float or both double");
  static_assert(int(Parameters::rank) == 1 && (int(Orbit::rank) == 2 || int(Orbit::rank) == 3),
                "keel::maps::sweep: the parameters need rank 1, and the orbit rank 2 or 3");
  static_assert(can_access<Exec, Parameters, Orbit>, "keel::maps::sweep: the execution space cannot reach the Views");
  if (transient < 0 || transient > longest_transient) {
    throw InputError("keel::maps::sweep: the transient is ", transient, " steps, not 0 to ", longest_transient);
  }
  if (orbit.extent(1) != parameters.extent(0)) {
    throw InputError("keel::maps::sweep: the orbit has ", orbit.extent(1), " columns for ", parameters.extent(0),
                     " parameters");
  }
  if (int(Orbit::rank) == 3 && orbit.extent_int(2) != dimension_of<Start>) {
    throw InputError("keel::maps::sweep: the orbit has ", orbit.extent(2), " components, the state ",
                     dimension_of<Start>);
  }

  using Packs = Orbits<Exec, T>;
  constexpr bool takes_packs = std::is_invocable_v<const Map&, StateWith<Start, Packs>, Packs>;
  using Real = std::conditional_t<takes_packs, Packs, Orbits<Exec, T, 1>>;
  using PackMap = std::conditional_t<takes_packs, Map, LaneByLane<Map>>;
  using Kernel = SweepKernel<Real, PackMap, StateWith<Start, T>, typename Parameters::const_type, Orbit, Exponents>;
  Kokkos::parallel_for("keel::maps::sweep",
                       uneven_range(exec, ceil_div<std::int64_t>(parameters.extent(0), Real::width)),
                       Kernel{PackMap{map}, parameters, convert<T>(start), unsigned(transient / sweep_block),
                              int(transient % sweep_block), orbit, lyapunov_steps, exponents});
}

}  // namespace detail

/// For each parameter i, iterates `map` from `start` and drops the first `transient` iterates. The next ones fill
/// orbit(kept, i, component); an orbit of rank 2 takes the first component alone. The Views must not overlap.
/// Neither waits nor allocates.
template <class Exec, class Map, class Parameters, class Start, class Orbit>
void sweep(const Exec& exec, const Map& map, const Parameters& parameters, const Start& start, std::int64_t transient,
           const Orbit& orbit) {
  detail::launch_sweep(exec, map, parameters, start, transient, orbit, 0, detail::NoExponents{});
}

/// Also sets exponents(i) to the largest Lyapunov exponent, averaged over the `lyapunov_steps` iterates that follow
/// the transient: -infinity if a derivative was 0, NaN if the orbit diverged. The orbit may have no rows.
template <class Exec, class Map, class Parameters, class Start, class Orbit, class Exponents>
void sweep(const Exec& exec, const Map& map, const Parameters& parameters, const Start& start, std::int64_t transient,
           const Orbit& orbit, std::int64_t lyapunov_steps, const Exponents& exponents) {
  static_assert(int(Exponents::rank) == 1 && detail::can_access<Exec, Exponents>,
                "keel::maps::sweep: the exponents need rank 1, in memory that the execution space can reach");
  if (lyapunov_steps < 1) throw InputError("keel::maps::sweep: no Lyapunov exponent from ", lyapunov_steps, " steps");
  if (exponents.extent(0) != parameters.extent(0)) {
    throw InputError("keel::maps::sweep: there are ", exponents.extent(0), " exponents for ", parameters.extent(0),
                     " parameters");
  }
  detail::launch_sweep(exec, map, parameters, start, transient, orbit, lyapunov_steps, exponents);
}

}  // namespace keel::maps
