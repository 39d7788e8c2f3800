/// Named reductions, with the result on the host. Rates count each field's interior once.
#include <keel/core/reduction.hpp>

#include "fields.hpp"

namespace keel::perf {
namespace {

/// Arguments: the interior's extents.
template <class Real, class Layout>
void named_reduction(benchmark::State& state) {
  const Exec exec;
  const RandomBlock<Real, Layout> first(state), second(state);
  const auto u = first.view, v = second.view;
  const auto energy = KOKKOS_LAMBDA(long i, long j, long k) {
    return u(i, j, k) * u(i, j, k) + v(i, j, k) * v(i, j, k);
  };
  const auto flux = KOKKOS_LAMBDA(long i, long j, long k) { return u(i, j, k) * v(i, j, k); };
  Reduction reduction(exec, interior(u, {2}), reduce::avg("energy", energy), reduce::sum("flux", flux),
                      reduce::max("peak", energy));
  if (!(abs(reduction(exec)["energy"].value() - 2. / 3) < 0.02)) return state.SkipWithError("wrong energy");
  measure_reading<Real>(state, 2 * first.points, [&] { reduction(exec); });
}

void blocks(benchmark::internal::Benchmark* benchmark) {
  measured(benchmark->Args({32, 32, 32})->Args({large_side, large_side, large_side}));
  benchmark->Args({4 * large_side + 3, 2 * large_side + 7, 23});
}
BENCHMARK_TEMPLATE(named_reduction, double, Left)->Apply(blocks);
BENCHMARK_TEMPLATE(named_reduction, double, Right)->Apply(blocks);
BENCHMARK_TEMPLATE(named_reduction, float, Right)->Apply(blocks);

}  // namespace
}  // namespace keel::perf
