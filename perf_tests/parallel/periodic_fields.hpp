#pragma once

#include <keel/core/field_statistics.hpp>
#include <keel/parallel/halo_exchange.hpp>

#include "support/traffic.hpp"

namespace keel::perf {

/// The halo problem of the benchmarks: three fields with two ghost layers and corners, on a periodic square or cube.
template <class T, int dimensions, class Layout = Kokkos::LayoutRight>
struct PeriodicFields {
  static constexpr int fields = 3, width = 2;
  using View = Kokkos::View<std::conditional_t<dimensions == 2, T***, T****>, Layout>;

  explicit PeriodicFields(std::int64_t n, int components = fields)
      : grid(MPI_COMM_WORLD, std::vector(dimensions, n), {.periodic = std::vector(dimensions, true)}),
        view("fields", components, padded(0), padded(1), dimensions == 3 ? padded(2) : KOKKOS_INVALID_INDEX),
        halo(exec, grid, {.widths = width}, view) {}

  std::size_t padded(int axis) const { return grid.tile().extent(axis) + 2 * width; }

  /// Whether `exchange` turns a field of ones with zeros for ghosts into ones throughout.
  template <class Exchange>
  bool is_filled_by(const Exchange& exchange) const {
    const auto own = [&](int axis) { return std::pair<int, int>(width, padded(axis) - width); };
    Kokkos::deep_copy(view, 0);
    if constexpr (dimensions == 2) {
      Kokkos::deep_copy(Kokkos::subview(view, Kokkos::ALL, own(0), own(1)), 1);
    } else {
      Kokkos::deep_copy(Kokkos::subview(view, Kokkos::ALL, own(0), own(1), own(2)), 1);
    }
    exchange();
    return global_min(grid.comm(), field_statistics(exec, view)[0].summary().min) == 1;
  }

  /// Times Keel's exchange as the benchmark's result.
  double measure_keel(benchmark::State& state) {
    const auto exchange = [&] { halo.exchange(exec, view); };
    if (!is_filled_by(exchange)) {
      state.SkipWithError("wrong ghost cells");
      return quiet_nan<double>;
    }
    const double seconds = measure_with_traffic(state, exchange);
    measure_alone(state, exchange);
    state.counters["Gghost/s"] = 1e-9 * double(view.size() - view.extent(0) * grid.tile().size()) / seconds;
    return seconds;
  }

  static void report_peer(benchmark::State& state, double peer_seconds, double seconds) {
    state.counters["peer_us"] = 1e6 * peer_seconds;
    state.counters["ratio"] = peer_seconds / seconds;
  }

  Kokkos::DefaultExecutionSpace exec;
  Decomposition grid;
  View view;
  HaloExchange<T> halo;
};

}  // namespace keel::perf
