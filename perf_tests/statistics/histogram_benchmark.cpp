/// Histograms, with the result on the host. Rates count the interior of the values and of the weights once.
#include <keel/core/field_histogram.hpp>
#include <numeric>

#include "fields.hpp"

namespace keel::perf {
namespace {

enum class Weights { none, given };

template <class Real>
void histogram(benchmark::State& state, Real /*precision*/, const Bins& bins, Weights kind) {
  const Exec exec;
  const RandomBlock<Real> field(state);
  std::optional<RandomBlock<Real>> weights;
  if (kind == Weights::given) weights.emplace(state);
  auto plan = weights ? FieldHistogram(exec, field.view, weights->view, {bins}, {.ghosts = {2}})
                      : FieldHistogram(exec, field.view, {bins}, {.ghosts = {2}});
  const auto tally = [&] { return weights ? plan(exec, field.view, weights->view) : plan(exec, field.view); };
  const Histogram& found = tally()[0];
  const std::vector<std::int64_t> counts = found.counts();
  const double share = (min(bins.edges().back(), 1.0) - max(bins.edges().front(), -1.0)) / 2;
  if (!(abs(std::accumulate(counts.begin(), counts.end(), 0.0) / field.points - share) < 0.02)) {
    return state.SkipWithError("wrong counts");
  }
  measure_reading<Real>(state, (weights ? 2 : 1) * field.points, tally);
}

void cube(benchmark::internal::Benchmark* benchmark) {
  measured(benchmark->Args({large_side, large_side, large_side}));
}
BENCHMARK_CAPTURE(histogram, 64_bins, 0.0, Bins::linear(64, -1, 1), Weights::none)->Apply(cube)->Args({32, 32, 32});
BENCHMARK_CAPTURE(histogram, float, 0.0F, Bins::linear(64, -1, 1), Weights::none)->Apply(cube);
BENCHMARK_CAPTURE(histogram, 5000_bins, 0.0, Bins::linear(5000, -1, 1), Weights::none)->Apply(cube);
BENCHMARK_CAPTURE(histogram, 100000_bins, 0.0, Bins::linear(100'000, -1, 1), Weights::none)->Apply(cube);
BENCHMARK_CAPTURE(histogram, all_in_one_bin, 0.0, Bins::linear(64, -3, 1000), Weights::none)->Apply(cube);
BENCHMARK_CAPTURE(histogram, half_outside, 0.0, Bins::linear(64, -0.5, 0.5), Weights::none)->Apply(cube);
BENCHMARK_CAPTURE(histogram, logarithmic, 0.0, Bins::logarithmic(64, 1e-3, 1), Weights::none)->Apply(cube);
BENCHMARK_CAPTURE(histogram, weighted, 0.0, Bins::linear(64, -1, 1), Weights::given)->Apply(cube);

}  // namespace
}  // namespace keel::perf
