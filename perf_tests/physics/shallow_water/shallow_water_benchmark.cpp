// Whole steps of the solver, with halos and the wait for the next time step, counted for each stage.
#include <keel/parallel/scatter_gather.hpp>
#include <keel/physics/shallow_water/solver.hpp>

#include "plain_loop.hpp"
#include "support/traffic.hpp"

namespace keel::perf {
namespace {

using shallow_water::Method;
using Exec = Kokkos::DefaultExecutionSpace;

enum class Water { all_wet, with_friction, mostly_dry };

/// Rolling hills, 1 m high, under a sloshing surface.
struct Hills {
  Hills(const Decomposition& grid, Water water) {
    const Box& tile = grid.tile();
    std::vector<double> hills_x, waves_x;
    for (auto i = tile.begin[1]; i < tile.end[1]; ++i) {
      hills_x.push_back(std::sin(double(i) / (water == Water::mostly_dry ? 150 : 17)));
      waves_x.push_back(std::cos(double(i) / 7));
    }
    bed.reserve(tile.size());
    depth.reserve(tile.size());
    for (auto j = tile.begin[0]; j < tile.end[0]; ++j) {
      const double hills_y = std::cos(double(j) / (water == Water::mostly_dry ? 110 : 23)),
                   waves_y = std::sin(double(j) / 11);
      for (std::size_t i = 0; i < hills_x.size(); ++i) {
        bed.push_back(0.5 + 0.5 * hills_x[i] * hills_y);
        const double level =
            water == Water::mostly_dry ? 0.15 + 0.02 * waves_x[i] * waves_y : 3 + 0.3 * waves_x[i] * waves_y;
        depth.push_back(std::max(level - bed.back(), 0.0));
      }
    }
  }

  std::vector<double> bed, depth;
};

template <class Real>
bool keeps_volume(shallow_water::Solver<Real>& solver) {
  const double volume = solver.diagnostics(Exec()).volume;
  for (int step = 0; step < 3; ++step) solver.step(Exec());
  return std::abs(solver.diagnostics(Exec()).volume / volume - 1) < 100 * epsilon<Real>;
}

template <class Real>
void solver_step(benchmark::State& state, Method method, Water water, std::int64_t nx, std::int64_t ny) {
  const Exec exec;
  const Decomposition grid(MPI_COMM_WORLD, {ny, nx}, {.periodic = {true, true}});
  Hills hills(grid, water);
  shallow_water::Solver<Real> solver(
      exec, grid, {.method = method, .manning = water == Water::with_friction ? 0.03 : 0}, hills.bed);
  solver.set_water(exec, {std::move(hills.depth)});
  if (!keeps_volume(solver)) return state.SkipWithError("lost water");
  const double seconds = measure(state, [&] { solver.step(exec); });

  const auto cells = double(grid.global_size());
  state.counters["Gcell/s"] = (method == Method::kp07 ? 2 : 1) * cells / seconds / 1e9;
  state.counters["bytes/cell"] =
      global_sum(grid.comm(),
                 shallow_water::Scheme<Real>::bytes_for(double(grid.tile().extent(0)), double(grid.tile().extent(1)))) /
      cells;
}

/// A square tile of the argument's side on each rank.
void weak_scaling(benchmark::State& state) {
  const Exec exec;
  const std::int64_t side = state.range(0);
  const std::vector<int> ranks = least_surface_rank_grid(Communicator(MPI_COMM_WORLD).size(), {side, side});
  const Decomposition grid(MPI_COMM_WORLD, {ranks[0] * side, ranks[1] * side}, {{true, true}, ranks});
  Hills hills(grid, Water::all_wet);
  shallow_water::Solver<float> solver(exec, grid, {}, hills.bed);
  solver.set_water(exec, {std::move(hills.depth)});
  if (!keeps_volume(solver)) return state.SkipWithError("lost water");
  measure_with_traffic(state, [&] { solver.step(exec); });
  measure_alone(state, [&] { solver.step(exec); });
}
BENCHMARK(weak_scaling)->Name("weak/shallow_water")->Apply(measured)->Arg(1024)->Arg(is_gpu<Exec> ? 4096 : 256);

template <class Kernel, class Real>
void beside_plain_loop(benchmark::State& state, Method method, int n) {
  const Exec exec;
  const Decomposition grid(MPI_COMM_SELF, {n, n}, {.periodic = {true, true}});
  const Hills hills(grid, Water::all_wet);
  const int stages = method == Method::kp07 ? 2 : 1;
  shallow_water::Solver<Real> solver(exec, grid, {.method = method}, hills.bed);
  solver.set_water(exec, {hills.depth});
  PlainLoop<Kernel, Real> plain(n, {Real(9.81), Real(1e-6), Real(0.65), 1, 1, 0}, hills.bed, hills.depth);

  solver.step(exec);
  Real rate = plain.step(Real(solver.time()), stages);
  const std::vector<Real> depth = tile_to_host(exec, grid, solver.h(), solver.ghosts());
  for (std::size_t cell = 0; cell < depth.size(); ++cell) {
    if (!(std::abs(depth[cell] - plain.depth(cell)) < 100 * epsilon<Real>))
      return state.SkipWithError("the peer disagrees");
  }
  const double peer = median_seconds([&] { rate = plain.step(Real(0.25) / rate, stages); });
  const double seconds = measure(state, [&] { solver.step(exec); });
  state.counters["Gcell/s"] = stages * double(n) * n / seconds / 1e9;
  state.counters["peer_Gcell/s"] = stages * double(n) * n / peer / 1e9;
  state.counters["ratio"] = peer / seconds;
}

template <class Real>
bool register_shallow_water(const std::string& precision) {
  const auto add = [&](const std::string& name, Method method, Water water, std::int64_t nx, std::int64_t ny) {
    const std::string title = concat("shallow_water/", name, '/', precision, '/', nx, 'x', ny);
    benchmark::RegisterBenchmark(title.c_str(), solver_step<Real>, method, water, nx, ny)->Apply(measured);
  };
  const std::int64_t large = is_gpu<Exec> ? 8192 : 2048;
  add("kp07", Method::kp07, Water::all_wet, large, large);
  add("hll", Method::hll, Water::all_wet, large, large);
  add("lax_friedrichs", Method::lax_friedrichs, Water::all_wet, large / 2, large / 2);
  add("kp07_friction", Method::kp07, Water::with_friction, large / 2, large / 2);
  add("kp07_mostly_dry", Method::kp07, Water::mostly_dry, large / 2, large / 2);
  for (const auto& [nx, ny] :
       {std::pair{240, 144}, {1009, 1013}, {100003, 37}, {37, 100003}, {8, 500009}, {1000003, 1}}) {
    add("kp07", Method::kp07, Water::all_wet, nx, ny);
  }
  if constexpr (!is_gpu<Exec>) {
    const auto compare = [&](const std::string& name, auto function, Method method) {
      const std::string title = concat("shallow_water/beside_plain_loop/", name, '/', precision, "/1000x1000");
      benchmark::RegisterBenchmark(title.c_str(), function, method, 1000)->Apply(measured);
    };
    compare("kp07", beside_plain_loop<shallow_water::KurganovPetrova, Real>, Method::kp07);
    compare("hll", beside_plain_loop<shallow_water::Hll, Real>, Method::hll);
  }
  return true;
}

[[maybe_unused]] const bool registered =
    register_shallow_water<float>("float") && register_shallow_water<double>("double");

}  // namespace
}  // namespace keel::perf
