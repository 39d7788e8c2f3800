/// Field statistics with the result on the host. Rates count the bytes of the interior.
#include <keel/core/field_summaries.hpp>
#include <keel/parallel/global_statistics.hpp>
#include <support/traffic.hpp>

#include "fields.hpp"

namespace keel::perf {
namespace {

/// For `points` values from `random_values`.
bool is_plausible(const Statistics& statistics, double points) {
  const Summary found = statistics.summary(NonFinite::skip);
  return double(found.count + found.nan_count) == points && found.variance < 1 &&
         abs(found.mean) <= 6 * sqrt(found.variance / double(found.count));
}

template <class View>
void time_statistics(benchmark::State& state, const View& field, int ghost) {
  const Exec exec;
  const FieldStatistics statistics(exec, field, {.outer_axes = 1, .ghosts = {ghost}});
  double points = 1;
  for (int axis = 1; axis < 4; ++axis) points *= double(field.extent(axis) - 2 * ghost);
  if (!is_plausible(statistics(exec, field).back(), points)) return state.SkipWithError("wrong statistics");
  std::optional<FieldSummaries<>> many;
  if (statistics.size() >= 1000) many.emplace(exec, field, FieldAxes{.outer_axes = 1, .ghosts = {ghost}});
  if (many && (*many)(exec, field).back().mean != statistics(exec, field).back().summary().mean) {
    return state.SkipWithError("wrong summaries");
  }
  measure_reading<typename View::value_type>(state, points * double(field.extent(0)), [&] {
    if (many) return benchmark::DoNotOptimize((*many)(exec, field).data());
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
    benchmark->Args({1, 1, 8191, 8191, 0})->Args({2, 2003, 2003, 24, 2})->Args({100'000, 1, 31, 33, 0});
  } else {
    benchmark->Args({6, 131, 137, 139, 3})->Args({1, 5, 1501, 1501, 1})->Args({2000, 20, 20, 20, 2});
    benchmark->Args({2, 503, 503, 24, 2})->Args({10'000, 1, 31, 33, 0});
  }
  benchmark->Args({1, 1, 1, 997, 0});
}
BENCHMARK_TEMPLATE(statistics, double, Right)->Apply(shapes);
BENCHMARK_TEMPLATE(statistics, double, Left)->Apply(shapes);
BENCHMARK_TEMPLATE(statistics, float, Right)->Apply(shapes);
BENCHMARK_TEMPLATE(statistics, float, Left)->Apply(shapes);

/// One of a point's interleaved components. The rate counts them all, since they share the cache lines.
void statistics_of_strided_subview(benchmark::State& state) {
  const Exec exec;
  const std::int64_t n = is_gpu<Exec> ? 401 : 173, components = state.range(0);
  const auto values = random_values<double>(n * n * n * components);
  const Kokkos::View<double****, Right> all(values.data(), n, n, n, components);
  const auto field = Kokkos::subview(all, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, 1);
  const FieldStatistics statistics(exec, field, {.ghosts = {1}});
  const double points = std::pow(n - 2, 3);
  if (!is_plausible(statistics(exec, field)[0], points)) return state.SkipWithError("wrong statistics");
  measure_reading<double>(state, points * double(components), [&] { statistics(exec, field); });
}
BENCHMARK(statistics_of_strided_subview)->Apply(measured)->Arg(3);

/// Three fields of the argument's side on each rank.
void weak_scaling(benchmark::State& state) {
  const Exec exec;
  const Communicator comm(MPI_COMM_WORLD);
  const std::int64_t n = state.range(0) + 4;
  const auto values = random_values<double>(3 * n * n * n);
  const Kokkos::View<double****, Right> tile(values.data(), 3, n, n, n);
  GlobalFieldStatistics statistics(exec, comm, tile, {.outer_axes = 1, .ghosts = {2}});
  const auto reduce = [&] { return statistics(exec, tile); };
  if (!is_plausible(reduce()[0], comm.size() * std::pow(n - 4, 3))) return state.SkipWithError("wrong statistics");
  measure_with_traffic(state, reduce);
  measure_alone(state, reduce);
}
BENCHMARK(weak_scaling)->Name("weak/statistics")->Apply(measured)->Arg(is_gpu<Exec> ? 256 : 128);

/// What a time loop pays that leaves its results on the device.
void statistics_without_waiting(benchmark::State& state) {
  const Exec exec;
  const std::int64_t n = state.range(0) + 4;
  const auto values = random_values<double>(3 * n * n * n);
  const Kokkos::View<double****, Right> field(values.data(), 3, n, n, n);
  const FieldStatistics statistics(exec, field, {.outer_axes = 1, .ghosts = {2}});
  const Kokkos::View<Statistics*> results("benchmark::results", 3);
  measure_reading<double>(state, 3 * std::pow(n - 4, 3), [&] { statistics(exec, field, results); });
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
