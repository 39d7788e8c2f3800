#include <keel/physics/stress/per_atom_stress.hpp>
#include <keel/physics/stress/stress_tensor.hpp>

#include "support/timing.hpp"

namespace keel::perf {

using StressExec = Kokkos::DefaultExecutionSpace;

/// Multiples of 1/64 from 1/64 to 1, scattered.
template <class View>
View scattered(const View& view) {
  auto* data = view.data();
  Kokkos::parallel_for(
      index_range(StressExec(), view.span()),
      KOKKOS_LAMBDA(std::int64_t k) { data[k] = float((k * 2654435761 >> 13 & 63) + 1) / 64; });
  return view;
}

/// The arguments are the atoms, and whether each call waits for its result. `Virial` is T*** or, for six values, T**.
template <class Virial, class Layout>
void stress_reduction(benchmark::State& state) {
  using VirialView = Kokkos::View<Virial, Layout>;
  using T = typename VirialView::value_type;
  const StressExec exec;
  const std::int64_t atoms = state.range(0);
  VirialView virial;
  if constexpr (int(VirialView::rank) == 3) {
    virial = scattered(VirialView("virial", atoms, 3, 3));
  } else {
    virial = scattered(VirialView("virial", atoms, 6));
  }
  const auto mass = scattered(Kokkos::View<T*>("mass", atoms));
  const auto velocity = scattered(Kokkos::View<T**, Layout>("velocity", atoms, 3));
  const StressReduction<3> reduction(exec);
  const Kokkos::View<StressSums<3>> on_device("sums");
  if (std::abs(reduction.sums(exec, virial, mass, velocity).tensor(double(atoms)).virial[1][2] - 65.0 / 128) > 0.02) {
    state.SkipWithError("the mean is wrong");
  }
  const double seconds = measure(
      state,
      [&] {
        if (state.range(1)) {
          benchmark::DoNotOptimize(reduction.sums(exec, virial, mass, velocity));
        } else {
          reduction.sum_into(exec, virial, mass, velocity, on_device.data());
        }
      },
      5);
  state.counters["GB/s"] = double(virial.size() + 4 * atoms) * sizeof(T) / seconds / 1e9;
}

void reduction_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"atoms", "waits"})->Args({4096, 0})->Args({4096, 1})->Args({100'003, 0});
  benchmark->Args({is_gpu<StressExec> ? 1 << 24 : 1 << 21, 0})->Apply(measured);
}

BENCHMARK(stress_reduction<float***, Kokkos::LayoutLeft>)->Apply(reduction_sizes);
BENCHMARK(stress_reduction<float***, Kokkos::LayoutRight>)->Apply(reduction_sizes);
BENCHMARK(stress_reduction<double**, Kokkos::LayoutLeft>)->Apply(reduction_sizes);
BENCHMARK(stress_reduction<double**, Kokkos::LayoutRight>)->Apply(reduction_sizes);

struct SpringPair {
  Kokkos::View<double* [3]> position;

  KOKKOS_INLINE_FUNCTION PairForce<double, 3> operator()(std::int64_t i, std::int64_t j) const {
    PairForce<double, 3> pair{};
    for (int a = 0; a < 3; ++a) pair.force[a] = -(pair.offset[a] = position(i, a) - position(j, a));
    return pair;
  }
};

/// Each atom interacts with the 27 atoms on either side of it.
template <ListKind kind>
void atom_stress(benchmark::State& state) {
  const StressExec exec;
  const int atoms = is_gpu<StressExec> ? 1 << 20 : 1 << 15, count = kind == ListKind::half ? 27 : 54;
  const Kokkos::View<int*> counts("counts", atoms);
  const Kokkos::View<int**> indices("indices", atoms, count);
  Kokkos::parallel_for(
      index_range(exec, atoms), KOKKOS_LAMBDA(int i) {
        counts(i) = count;
        for (int k = 0; k < count; ++k) indices(i, k) = (i + atoms + (k < 27 ? k + 1 : 26 - k)) % atoms;
      });
  const SpringPair pair{scattered(Kokkos::View<double* [3]>("position", atoms))};
  const Kokkos::View<double**> stress("stress", atoms, 6);
  const double seconds =
      measure(state, [&] { per_atom_stress<3, kind>(exec, NeighbourTable{counts, indices}, pair, stress); }, 5);
  state.counters["Gpairs/s"] = 27e-9 * atoms / seconds;
}

BENCHMARK(atom_stress<ListKind::half>)->Apply(measured);
BENCHMARK(atom_stress<ListKind::full>)->Apply(measured);

}  // namespace keel::perf
