#pragma once

#include <keel/core/vote.hpp>
#include <keel/physics/maps/detail/lyapunov.hpp>
#include <keel/physics/maps/detail/repeat_detector.hpp>

namespace keel::maps::detail {

/// Lets a map of plain numbers take packs.
template <class Map>
struct LaneByLane {
  Map map;

  template <class State, class Real>
  KOKKOS_FORCEINLINE_FUNCTION State operator()(const State& state, Real parameter) const {
    LaneTable<State> states(state);
    const LaneTable<Real> parameters(parameter);
    KEEL_UNROLL
    for (int lane = 0; lane < Real::width; ++lane) states.set(lane, map(states[lane], parameters[lane]));
    return states.packed();
  }

  template <class State, class Real>
  KOKKOS_FORCEINLINE_FUNCTION State tangent(const State& state, Real parameter, const State& vector) const {
    LaneTable<State> states(state), vectors(vector);
    const LaneTable<Real> parameters(parameter);
    KEEL_UNROLL
    for (int lane = 0; lane < Real::width; ++lane) {
      vectors.set(lane, map.tangent(states[lane], parameters[lane], vectors[lane]));
    }
    return vectors.packed();
  }
};

template <class Map, class State, class Real>
concept Simplifies = requires(const Map& map, State state, Real parameter) { map.simplifies(state, parameter); };

/// Divisible by the commonest periods, so that their cycles repeat from one block to the next.
inline constexpr int sweep_block = 24;

/// Takes at least one block.
template <class State, class Step>
KOKKOS_FORCEINLINE_FUNCTION State repeat_blocks(State state, unsigned blocks, const Step& step) {
  KEEL_NO_UNROLL
  do {
    KEEL_UNROLL
    for (int k = 0; k < sweep_block; ++k) state = step(state);
  } while (--blocks > 0);
  return state;
}

template <class Map, class State, class Real>
KOKKOS_FORCEINLINE_FUNCTION State run_blocks(const Map& map, State state, Real parameter, unsigned blocks) {
  if constexpr (Simplifies<Map, State, Real>) {
    if (holds_for_all_in_step(all(map.simplifies(state, parameter)))) {
      return repeat_blocks(state, blocks, [&](const State& now) { return map.simplified(now, parameter); });
    }
  }
  return repeat_blocks(state, blocks, [&](const State& now) { return map(now, parameter); });
}

/// The state `blocks` blocks later. Once the orbits have repeated, their whole cycles are left out. The longer they
/// have not, the less often it is worth looking.
template <class Map, class State, class Real>
KOKKOS_FORCEINLINE_FUNCTION State skip_blocks(const Map& map, State state, Real parameter, unsigned blocks) {
  RepeatDetector<State, 16> detector(state);
  for (unsigned done = 0; done < blocks;) {
    const unsigned stretch = min(min(1 + done / 8, 8U), blocks - done);
    state = run_blocks(map, state, parameter, stretch);
    done += stretch;
    if (all(detector.repeats(state, done))) {
      blocks = detector.period() == 1 ? done : done + (blocks - done) % detector.period();
    }
  }
  return state;
}

struct NoExponents {};

/// Each item is one pack of neighbouring parameters.
template <class Real, class Map, class Start, class Parameters, class Orbit, class Exponents>
struct SweepKernel {
  using State = StateWith<Start, Real>;

  Map map;
  Parameters parameters;
  Start start;
  /// The transient, as whole blocks and the steps left over.
  unsigned blocks;
  int odd_steps;
  Orbit orbit;
  std::int64_t lyapunov_steps;
  Exponents exponents;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t first = item * Real::width;
    const int lanes = Real::width == 1 ? 1 : int(min<std::int64_t>(Real::width, parameters.extent(0) - first));
    LaneTable<Real> values;
    for (int lane = 0; lane < Real::width; ++lane) values.set(lane, parameters(first + min(lane, lanes - 1)));
    const Real parameter = values.packed();

    State state = convert<Real>(start);
    for (int step = 0; step < odd_steps; ++step) state = map(state, parameter);
    state = skip_blocks(map, state, parameter, blocks);

    if constexpr (!std::is_same_v<Exponents, NoExponents>) {
      const LaneTable<Real> found = lyapunov_exponents(map, state, parameter, lyapunov_steps);
      for (int lane = 0; lane < lanes; ++lane) exponents(first + lane) = found[lane];
    }
    for (std::size_t kept = keep_in_runs(state, parameter, first); kept < orbit.extent(0); ++kept) {
      state = map(state, parameter);
      keep(state, kept, first, lanes);
    }
  }

  /// Where one orbit's iterates are adjacent in memory, as in a GPU's default layout, neighbouring threads cannot merge
  /// their stores, so each stores 16 bytes at a time. Returns how many iterates it kept.
  KOKKOS_FORCEINLINE_FUNCTION std::size_t keep_in_runs(State& state, Real parameter, std::int64_t i) const {
    std::size_t kept = 0;
    if constexpr (Real::width == 1 && int(Orbit::rank) == 2) {
      constexpr std::size_t length = 16 / sizeof(Real);
      struct alignas(16) Run {
        Real values[length];
      };
      auto* const column = orbit.data() + i * orbit.stride(1);
      if (orbit.stride(0) != 1 || reinterpret_cast<std::uintptr_t>(column) % sizeof(Run) != 0) return 0;
      for (; kept + length <= orbit.extent(0); kept += length) {
        Run run;
        KEEL_UNROLL
        for (Real& value : run.values) value = component(state = map(state, parameter), 0);
        *reinterpret_cast<Run*>(column + kept) = run;
      }
    }
    return kept;
  }

  KOKKOS_FORCEINLINE_FUNCTION void keep(const State& state, std::size_t kept, std::int64_t first, int lanes) const {
    constexpr int components = int(Orbit::rank) == 2 ? 1 : dimension_of<State>;
    KEEL_UNROLL
    for (int d = 0; d < components; ++d) {
      auto* const target = &orbit.access(kept, first, d);
      if (Real::width == 1 || (lanes == Real::width && orbit.stride(1) == 1)) {
        component(state, d).store(target);
      } else {
        const LaneTable<Real> values(component(state, d));
        for (int lane = 0; lane < lanes; ++lane) target[lane * orbit.stride(1)] = values[lane];
      }
    }
  }
};

}  // namespace keel::maps::detail
