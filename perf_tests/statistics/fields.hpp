/// Random fields for the benchmarks of reductions.
#pragma once

#include <keel/core/backend.hpp>
#include <keel/core/math.hpp>
#include <support/timing.hpp>

namespace keel::perf {

using Exec = Kokkos::DefaultExecutionSpace;
using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;

inline constexpr int large_side = is_gpu<Exec> ? 512 : 256;

/// `count` values, uniform in [-1, 1) and times 2^-k for a random k below `binades`. One in `nan_period` is NaN.
template <class Real>
Kokkos::View<Real*> random_values(std::int64_t count, int binades = 1, int nan_period = 0) {
  const auto values = allocate<Kokkos::View<Real*>>(Exec(), "benchmark::values", count);
  Kokkos::parallel_for(
      "benchmark::fill", index_range(Exec(), count), KOKKOS_LAMBDA(std::int64_t k) {
        std::uint64_t hash = (k + 1) * 0x9e3779b97f4a7c15;
        for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9;
        const auto dice = unsigned(hash ^ hash >> 32);
        const double value = double(std::int64_t(hash)) * 0x1p-63;
        values(k) = Real(binades > 1 ? ldexp(value, -int(dice % binades)) : value);
        if (nan_period > 0 && dice % nan_period == 0) values(k) = quiet_nan<Real>;
      });
  return values;
}

/// A field inside two ghost layers, whose extents are the benchmark's arguments.
template <class Real, class Layout = Exec::array_layout>
struct RandomBlock {
  explicit RandomBlock(const benchmark::State& state)
      : values(random_values<Real>((state.range(0) + 4) * (state.range(1) + 4) * (state.range(2) + 4))),
        view(values.data(), state.range(0) + 4, state.range(1) + 4, state.range(2) + 4),
        points(double(state.range(0) * state.range(1) * state.range(2))) {}

  Kokkos::View<Real*> values;
  Kokkos::View<Real***, Layout> view;
  double points;
};

/// Times `work`, and reports the rate at which it reads so many values.
template <class Real, class Work>
void measure_reading(benchmark::State& state, double values, const Work& work) {
  state.counters["Gvalue/s"] = values / measure(state, work, is_gpu<Exec> ? 5 : 15) / 1e9;
  state.counters["GB/s"] = sizeof(Real) * state.counters["Gvalue/s"];
}

}  // namespace keel::perf
