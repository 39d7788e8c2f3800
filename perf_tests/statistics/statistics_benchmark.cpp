/// Field statistics with the result on the host. Rates count the bytes of the interior.
#include <keel/core/field_statistics.hpp>

#include "fields.hpp"

namespace keel::perf {
namespace {

template <class View>
void time_statistics(benchmark::State& state, const View& field, int ghost) {
  const Exec exec;
  const FieldStatistics statistics(exec, field, {.outer_axes = 1, .ghosts = {ghost}});
  double points = 1;
  for (int axis = 1; axis < 4; ++axis) points *= double(field.extent(axis) - 2 * ghost);
  const Summary last = statistics(exec, field).back().summary(NonFinite::skip);
  if (double(last.count + last.nan_count) != points ||
      !(abs(last.mean) <= 6 * sqrt(last.variance / double(last.count))) || !(last.variance < 1)) {
    return state.SkipWithError("wrong statistics");
  }
  measure_reading(state, points * double(field.extent(0) * sizeof(typename View::value_type)), [&] {
    for (const Statistics& result : statistics(exec, field)) benchmark::DoNotOptimize(result.summary());
  });
}

/// Arguments: the components, the interior's extents, and the ghost width.
template <class Real, class Layout>
void statistics(benchmark::State& state) {
  const auto ghost = int(state.range(4));
  const std::int64_t n = state.range(0), nx = state.range(1) + 2 * ghost, ny = state.range(2) + 2 * ghost,
                     nz = state.range(3) + 2 * ghost;
  const auto values = random_values<Real>(n * nx * ny * nz);
  time_statistics(state, Kokkos::View<Real****, Layout>(values.data(), n, nx, ny, nz), ghost);
}

void shapes(benchmark::internal::Benchmark* benchmark) {
  measured(benchmark);
  benchmark->Args({3, 32, 32, 32, 2})->Args({3, 128, 128, 128, 2})->Args({1, 256, 256, 256, 2});
  if (is_gpu<Exec>) {
    benchmark->Args({3, 512, 512, 512, 2})->Args({6, 397, 401, 409, 3})->Args({100, 150, 150, 150, 1});
    benchmark->Args({1, 1, 1, 400'000'009, 0})->Args({1, 5, 9001, 9001, 1})->Args({5000, 40, 40, 40, 2});
  } else {
    benchmark->Args({6, 131, 137, 139, 3})->Args({1, 5, 1501, 1501, 1})->Args({2000, 20, 20, 20, 2});
  }
}
using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;
BENCHMARK_TEMPLATE(statistics, double, Right)->Apply(shapes);
BENCHMARK_TEMPLATE(statistics, double, Left)->Apply(shapes);
BENCHMARK_TEMPLATE(statistics, float, Right)->Apply(shapes);
BENCHMARK_TEMPLATE(statistics, float, Left)->Apply(shapes);

/// What a time loop pays that leaves its results on the device.
void statistics_without_waiting(benchmark::State& state) {
  const Exec exec;
  const std::int64_t n = state.range(0) + 4;
  const auto values = random_values<double>(3 * n * n * n);
  const Kokkos::View<double****, Right> field(values.data(), 3, n, n, n);
  const FieldStatistics statistics(exec, field, {.outer_axes = 1, .ghosts = {2}});
  const Kokkos::View<Statistics*> results("benchmark::results", 3);
  measure_reading(state, 24 * std::pow(n - 4, 3), [&] { statistics(exec, field, results); });
}
BENCHMARK(statistics_without_waiting)->Apply(measured)->Arg(32)->Arg(128);

/// Arguments: the binades that the values span, and the period of NaN.
template <class Real>
void statistics_of_awkward_values(benchmark::State& state) {
  const std::int64_t n = is_gpu<Exec> ? 644 : 260;
  const auto values = random_values<Real>(n * n * n, int(state.range(0)), int(state.range(1)));
  time_statistics(state, Kokkos::View<Real****, Right>(values.data(), 1, n, n, n), 2);
}
BENCHMARK_TEMPLATE(statistics_of_awkward_values, double)->Apply(measured)->Args({600, 0})->Args({1, 3});
BENCHMARK_TEMPLATE(statistics_of_awkward_values, float)->Apply(measured)->Args({100, 0})->Args({1, 3});

}  // namespace
}  // namespace keel::perf
