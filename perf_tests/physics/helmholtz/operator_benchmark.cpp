#include "problems.hpp"

namespace keel::helmholtz::bench {
namespace {

/// Whether the benchmark's degree is compiled; if not, it is skipped.
bool can_run(benchmark::State& state) {
  const std::vector<int> degrees = compiled_degrees();
  if (std::count(degrees.begin(), degrees.end(), state.range(0)) > 0) return true;
  state.SkipWithError("this degree is not compiled");
  return false;
}

CellMesh mesh_of(const benchmark::State& state, int dim = 3) {
  const CellMesh mesh = cube(double(state.range(2)), int(state.range(0)), dim);
  return state.range(1) != 0 ? deformed(mesh) : mesh;
}

void functor(benchmark::State& state) {
  if (can_run(state)) time_functor(state, mesh_of(state));
}

void coloured(benchmark::State& state) {
  if (can_run(state)) time_functor(state, mesh_of(state), Scatter::coloured);
}

template <class Real, int Dim>
void stored(benchmark::State& state) {
  if (can_run(state)) time_operator<Real>(state, mesh_of(state, Dim), [](Operator<Real>& /*keeps its View*/) {});
}

void named(benchmark::internal::Benchmark* benchmark) {
  perf::measured(benchmark->ArgNames({"p", "deformed", "dofs"}));
}

const std::vector<std::int64_t> all_degrees{1, 2, 3, 4, 5, 6, 7, 8};
BENCHMARK(functor)->ArgsProduct({all_degrees, {0, 1}, {large, 100'000}})->Apply(named);
BENCHMARK(stored<double, 3>)->ArgsProduct({{1, 2, 4, 7}, {0, 1}, {large}})->Apply(named);
BENCHMARK(stored<float, 3>)->ArgsProduct({{2, 4, 8}, {0, 1}, {large}})->Apply(named);
BENCHMARK(stored<double, 2>)->ArgsProduct({{1, 2, 4, 8}, {0, 1}, {large}})->Apply(named);
BENCHMARK(coloured)->Args({4, 0, large})->Apply(named);

}  // namespace
}  // namespace keel::helmholtz::bench
