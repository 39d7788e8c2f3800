/// What the machine can do at best: bandwidth, arithmetic, and the cost of a launch.
#include <keel/core/backend.hpp>
#include <keel/core/pack.hpp>

#include "support/timing.hpp"

namespace keel::perf {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

/// Far more than any cache holds.
constexpr std::int64_t streamed_values = is_gpu<Exec> ? 1 << 28 : 1 << 25;

Kokkos::View<double*> ramp(std::int64_t count) {
  const auto values = allocate<Kokkos::View<double*>>(Exec(), "keel::benchmark::ramp", count);
  Kokkos::parallel_for(
      "keel::benchmark::ramp", index_range(Exec(), count), KOKKOS_LAMBDA(std::int64_t i) { values(i) = 0.1 * i; });
  return values;
}

void copy_ceiling(benchmark::State& state) {
  const Kokkos::View<double*> from = ramp(streamed_values), to = ramp(streamed_values);
  state.counters["GB/s"] = 16e-9 * streamed_values / measure(state, [&] { Kokkos::deep_copy(Exec(), to, from); });
}
BENCHMARK(copy_ceiling)->Name("ceiling/copy")->Apply(measured);

void read_ceiling(benchmark::State& state) {
  constexpr int streams = 8, width = native_width<double>;
  constexpr std::int64_t packs = streamed_values / streams / width;
  const Kokkos::View<double*> values = ramp(streamed_values);
  const auto read = KOKKOS_LAMBDA(std::int64_t k) {
    Pack<double> sum = 0;
    for (int s = 0; s < streams; ++s) sum += Pack<double>::load(&values((k + s * packs) * width));
    // Never true, which the compiler cannot know.
    if (any(sum < 0)) values(k) = 0;
  };
  const auto work = [&] { Kokkos::parallel_for("keel::benchmark::read", index_range(Exec(), packs), read); };
  state.counters["GB/s"] = 8e-9 * streamed_values / measure(state, work);
}
BENCHMARK(read_ceiling)->Name("ceiling/read")->Apply(measured);

template <class T>
struct MultiplyAddChains {
  static constexpr int chains = 12, unrolled = 16, rounds = 64;
  Kokkos::View<T*> results;
  T factor;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    Pack<T> x[chains], sum = 0;
    KEEL_UNROLL
    for (int c = 0; c < chains; ++c) x[c] = T(item + c);
    for (int round = 0; round < rounds; ++round) {
      KEEL_UNROLL
      for (int step = 0; step < unrolled; ++step) {
        KEEL_UNROLL
        for (Pack<T>& value : x) value = value * factor + 1;
      }
    }
    KEEL_UNROLL
    for (const Pack<T>& value : x) sum += value;
    sum.store(&results(item * native_width<T>));
  }
};

template <class T>
void arithmetic_ceiling(benchmark::State& state) {
  using Chains = MultiplyAddChains<T>;
  constexpr std::int64_t items = is_gpu<Exec> ? 1 << 22 : 1 << 11;
  const Chains chains{Kokkos::View<T*>("keel::benchmark::results", items * native_width<T>), T(-0.9999)};
  const auto work = [&] { Kokkos::parallel_for("keel::benchmark::arithmetic", index_range(Exec(), items), chains); };
  constexpr double operations = 2.0 * Chains::chains * Chains::unrolled * Chains::rounds * items * native_width<T>;
  state.counters["GFLOP/s"] = 1e-9 * operations / measure(state, work);
}
BENCHMARK(arithmetic_ceiling<double>)->Name("ceiling/double")->Apply(measured);
BENCHMARK(arithmetic_ceiling<float>)->Name("ceiling/float")->Apply(measured);

void launch_ceiling(benchmark::State& state) {
  const Kokkos::View<double*> value = ramp(1);
  const auto touch = KOKKOS_LAMBDA(std::int64_t i) { value(i) = 1; };
  const Exec exec;
  measure(state, [&] { Kokkos::parallel_for("keel::benchmark::launch", index_range(exec, 1), touch); });
}
BENCHMARK(launch_ceiling)->Name("ceiling/launch")->Apply(measured);

}  // namespace
}  // namespace keel::perf
