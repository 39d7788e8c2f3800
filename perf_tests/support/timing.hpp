#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <keel/core/backend.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <vector>

namespace keel::perf {

/// The bytes that Kokkos holds in the default execution space's memory, as its allocation callbacks tell `main`.
struct HeldBytes {
  std::int64_t now = 0, peak = 0;
};
inline HeldBytes held_bytes;

/// Settings for a benchmark that calls `measure`: BENCHMARK(name)->Apply(keel::perf::measured).
inline void measured(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
}

/// The seconds that one call of `work` takes: the median of `samples` batches of about 10 ms, or of one call if that
/// is longer. The device is drained before and after a batch, and the slowest rank's time counts.
template <class Work>
double median_seconds(Work&& work, int samples = 9) {
  const Communicator comm(MPI_COMM_WORLD);
  const auto batch = [&](int calls) {
    Kokkos::fence();
    comm.barrier();
    const Kokkos::Timer timer;
    for (int call = 0; call < calls; ++call) work();
    Kokkos::fence();
    return global_max(comm, timer.seconds() / calls);
  };
  batch(1);
  const int calls = int(std::clamp(0.01 / batch(1), 1.0, 1e4));
  std::vector<double> seconds(samples);
  for (double& sample : seconds) sample = batch(calls);
  std::sort(seconds.begin(), seconds.end());
  return seconds[samples / 2];
}

/// Reports `median_seconds` as the benchmark's time, and returns it for the counters.
template <class Work>
double measure(benchmark::State& state, Work&& work, int samples = 9) {
  held_bytes.peak = held_bytes.now;
  const double seconds = median_seconds(work, samples);
  state.counters["peak_MB"] = 1e-6 * double(held_bytes.peak);
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  return seconds;
}

}  // namespace keel::perf
