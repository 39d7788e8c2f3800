/// What a step asks of MPI, counted through MPI's profiling interface.
#pragma once

#include "support/timing.hpp"

namespace keel::perf {

struct Traffic {
  double messages = 0, sent_bytes = 0, reductions = 0, waiting_seconds = 0;
  /// Messages and reductions end at once, and leave their buffers as they are.
  bool is_muted = false;
};
inline Traffic traffic;

/// Like `measure`, and reports the traffic of the busiest rank for each of the `steps` steps that `work` takes.
template <class Work>
double measure_with_traffic(benchmark::State& state, Work&& work, int steps = 1) {
  Traffic total;
  double calls = 0;
  const double seconds = measure(state, [&] {
    traffic = total;
    work();
    total = traffic;
    calls += steps;
  });
  const auto most = [&](double sum) { return global_max(Communicator(MPI_COMM_WORLD), sum / calls); };
  state.counters["step_us"] = 1e6 * seconds / steps;
  state.counters["messages"] = most(total.messages);
  state.counters["sent_bytes"] = most(total.sent_bytes);
  state.counters["reductions"] = most(total.reductions);
  state.counters["waiting_us"] = 1e6 * most(total.waiting_seconds);
  return seconds;
}

/// Reports what a step of `work` takes on a middle rank while the others rest, and its messages take no time. That is
/// the least for a rank with a device of its own, even where the ranks share one. It leaves stale values in the ghost
/// cells.
template <class Work>
void measure_alone(benchmark::State& state, Work&& work, int steps = 1) {
  const Communicator comm(MPI_COMM_WORLD);
  const bool is_chosen = comm.rank() == comm.size() / 2;
  const auto muted_work = [&] {
    traffic.is_muted = true;
    if (is_chosen) work();
    traffic.is_muted = false;
  };
  state.counters["alone_us"] = 1e6 * median_seconds(muted_work, 5) / steps;
}

}  // namespace keel::perf
