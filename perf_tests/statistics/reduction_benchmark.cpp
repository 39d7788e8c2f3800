/// Named reductions and histograms, with the result on the host. Rates count each field's interior once.
#include <keel/core/field_histogram.hpp>
#include <keel/core/reduction.hpp>
#include <numeric>

#include "fields.hpp"

namespace keel::perf {
namespace {

using Cube = Kokkos::View<double***>;
constexpr int large_side = is_gpu<Exec> ? 512 : 256;

struct RandomCube {
  explicit RandomCube(std::int64_t side)
      : values(random_values<double>((side + 4) * (side + 4) * (side + 4))),
        view(values.data(), side + 4, side + 4, side + 4),
        points(double(side * side * side)) {}

  Kokkos::View<double*> values;
  Cube view;
  double points;
};

void named_reduction(benchmark::State& state) {
  const Exec exec;
  const RandomCube first(state.range(0)), second(state.range(0));
  const Cube u = first.view, v = second.view;
  const auto energy = KOKKOS_LAMBDA(long i, long j, long k) {
    return u(i, j, k) * u(i, j, k) + v(i, j, k) * v(i, j, k);
  };
  const auto flux = KOKKOS_LAMBDA(long i, long j, long k) { return u(i, j, k) * v(i, j, k); };
  Reduction reduction(exec, interior(u, {2}), reduce::avg("energy", energy), reduce::sum("flux", flux),
                      reduce::max("peak", energy));
  if (!(abs(reduction(exec)["energy"].value() - 2. / 3) < 0.02)) return state.SkipWithError("wrong energy");
  measure_reading(state, 16 * first.points, [&] { reduction(exec); });
}
BENCHMARK(named_reduction)->Apply(measured)->Arg(32)->Arg(large_side);

/// Arguments: the bins, and whether the values are their own weights.
void histogram(benchmark::State& state) {
  const Exec exec;
  const RandomCube cube(large_side);
  const std::vector bins{Bins::linear(int(state.range(0)), -1, 1)};
  const bool is_weighted = state.range(1) != 0;
  auto plan = is_weighted ? FieldHistogram(exec, cube.view, cube.view, bins, {.ghosts = {2}})
                          : FieldHistogram(exec, cube.view, bins, {.ghosts = {2}});
  const auto tally = [&] { return is_weighted ? plan(exec, cube.view, cube.view) : plan(exec, cube.view); };
  const std::vector<std::int64_t> counts = tally()[0].counts();
  if (std::accumulate(counts.begin(), counts.end(), 0.0) != cube.points) return state.SkipWithError("wrong counts");
  measure_reading(state, 8 * cube.points, tally);
}
BENCHMARK(histogram)->Apply(measured)->Args({64, 0})->Args({100'000, 0})->Args({64, 1});

}  // namespace
}  // namespace keel::perf
