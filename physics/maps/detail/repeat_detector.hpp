#pragma once

#include <keel/physics/maps/detail/state.hpp>

namespace keel::maps::detail {

/// Notices when an orbit, seen between blocks of steps, comes back to a state bit for bit. From there on it is
/// periodic. As in Brent's method, it compares with one saved state, which it renews less and less often: after
/// 1 / `patience` of the blocks so far. So it finds a cycle of any length, and a short one promptly.
template <class State, int patience>
class RepeatDetector {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit RepeatDetector(const State& first) : saved_(first) {}

  /// Takes the state `blocks` after the first, and returns the lanes that have repeated.
  KOKKOS_FORCEINLINE_FUNCTION auto repeats(const State& state, unsigned blocks) {
    const auto same = same_state(state, saved_);
    period_ = blocks - saved_at_;
    if (period_ > saved_at_ / patience) {
      saved_ = state;
      saved_at_ = blocks;
    }
    return same;
  }

  /// The blocks between the two states that `repeats` compared last.
  KOKKOS_FORCEINLINE_FUNCTION unsigned period() const { return period_; }

 private:
  State saved_;
  unsigned saved_at_ = 0, period_ = 0;
};

}  // namespace keel::maps::detail
