/// Keel's map kernels beside plain loops: one orbit for each thread, no shortcuts, fused as the compiler likes.
#include <keel/physics/maps/escape_time.hpp>
#include <keel/physics/maps/share.hpp>
#include <keel/physics/maps/sweep.hpp>
#include <keel/physics/maps/transform.hpp>
#include <random>

#include "support/timing.hpp"

namespace keel::maps {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Right = Kokkos::LayoutRight;
using Left = Kokkos::LayoutLeft;

/// The host gets a smaller problem of the same kind.
constexpr std::int64_t full_sweep = is_gpu<Exec> ? 1 << 22 : 1 << 13, full_side = is_gpu<Exec> ? 4096 : 256;

template <class T>
auto on_device(const std::vector<double>& values) {
  return copy_to_device(Exec(), "keel::benchmark::input", std::vector<T>(values.begin(), values.end()));
}

template <class View>
auto on_host(const View& view) {
  auto copy = Kokkos::create_mirror(view);
  Kokkos::deep_copy(copy, view);
  return copy;
}

/// Checks that both ways fill `result` alike, but for the share that fusing may change, and times them.
template <class View, class Keel, class Plain>
double compare(benchmark::State& state, const View& result, double may_differ, const Keel& keel, const Plain& plain) {
  plain();
  const auto expected = on_host(result);
  Kokkos::deep_copy(result, -1);
  keel();
  const auto found = on_host(result);
  double different = 0;
  for (std::size_t i = 0; i < result.size(); ++i) different += !(abs(found.data()[i] - expected.data()[i]) < 1e-4);
  if (different > may_differ * double(result.size())) state.SkipWithError("the results differ from the plain loop's");
  const double plain_seconds = perf::median_seconds(plain, 3), seconds = perf::measure(state, keel, 5);
  state.counters["peer_us"] = 1e6 * plain_seconds;
  state.counters["speedup"] = plain_seconds / seconds;
  return seconds;
}

template <class T, class Orbit>
struct PlainLogistic {
  Kokkos::View<T*> rates;
  Orbit orbit;
  int transient;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const T r = rates(i);
    T x = 0.5;
    for (int k = 0; k < transient; ++k) x = r * x * (1 - x);
    for (int k = 0; k < orbit.extent_int(0); ++k) orbit(k, i) = x = r * x * (1 - x);
  }
};

struct SweepCase {
  double low = 0, high = 4;
  std::int64_t points = full_sweep;
  int transient = 992, keep = 8;
  bool shuffled = false;
};

template <class T, class Layout>
void logistic(benchmark::State& state, SweepCase sweep_case, T /*precision*/, Layout /*layout*/) {
  std::vector<double> values = evenly_spaced(sweep_case.low, sweep_case.high, sweep_case.points);
  if (sweep_case.shuffled) std::shuffle(values.begin(), values.end(), std::mt19937(1));
  const Kokkos::View<T*> rates = on_device<T>(values);
  const Kokkos::View<T**, Layout> orbit("keel::benchmark::orbit", sweep_case.keep, sweep_case.points);
  const PlainLogistic<T, Kokkos::View<T**, Layout>> plain{rates, orbit, sweep_case.transient};
  const double chaotic_share = min(1.0, (sweep_case.high - 3.5) / (sweep_case.high - sweep_case.low));
  const double seconds = compare(
      state, orbit, chaotic_share, [&] { sweep(Exec(), Logistic{}, rates, 0.5, sweep_case.transient, orbit); },
      [&] { Kokkos::parallel_for("keel::benchmark::plain", index_range(Exec(), sweep_case.points), plain); });
  const double giga_steps = 1e-9 * double(sweep_case.points) * (sweep_case.transient + sweep_case.keep);
  state.counters["Gstep/s"] = giga_steps / seconds;
  state.counters["peer_Gstep/s"] = giga_steps / (1e-6 * state.counters["peer_us"]);
}

BENCHMARK_CAPTURE(logistic, target, {}, 0.0, Right())->Apply(perf::measured);
BENCHMARK_CAPTURE(logistic, chaotic, {.low = 3.97}, 0.0, Right())->Apply(perf::measured);
BENCHMARK_CAPTURE(logistic, shuffled, {.shuffled = true}, 0.0, Right())->Apply(perf::measured);
BENCHMARK_CAPTURE(logistic, chaotic_long, {3.97, 4, full_sweep / 4, 20'000}, 0.0, Right())->Apply(perf::measured);
BENCHMARK_CAPTURE(logistic, small, {.points = 1009}, 0.0, Right())->Apply(perf::measured);
BENCHMARK_CAPTURE(logistic, diagram, {2.8, 4, full_sweep / 64 + 1, 5000, 500}, 0.0, Right())->Apply(perf::measured);
BENCHMARK_CAPTURE(logistic, layout_left, {}, 0.0, Left())->Apply(perf::measured);
BENCHMARK_CAPTURE(logistic, float, {}, 0.0F, Right())->Apply(perf::measured);

void logistic_lyapunov(benchmark::State& state) {
  constexpr int steps = 1000;
  const Kokkos::View<double*> rates = on_device<double>(evenly_spaced(2.8, 4, full_sweep));
  const Kokkos::View<double*> exponents("keel::benchmark::exponents", full_sweep);
  const Kokkos::View<double**, Right> no_orbit("keel::benchmark::orbit", 0, full_sweep);
  const auto plain = KOKKOS_LAMBDA(std::int64_t i) {
    const double r = rates(i);
    double x = 0.3, sum = 0;
    for (int k = 0; k < steps; ++k) {
      x = r * x * (1 - x);
      sum += std::log(abs(r * (1 - 2 * x)));
    }
    exponents(i) = sum / steps;
  };
  compare(
      state, exponents, 0.4, [&] { sweep(Exec(), Logistic{}, rates, 0.3, 0, no_orbit, steps, exponents); },
      [&] { Kokkos::parallel_for("keel::benchmark::plain", index_range(Exec(), full_sweep), plain); });
}
BENCHMARK(logistic_lyapunov)->Apply(perf::measured);

template <class T, bool is_julia>
struct PlainEscape {
  Kokkos::View<T*> xs, ys;
  Kokkos::View<int**, Right> counts;
  int limit;
  Julia julia;

  KOKKOS_FUNCTION void operator()(std::int64_t point) const {
    const unsigned row = unsigned(point) / unsigned(xs.size()), column = unsigned(point) % unsigned(xs.size());
    const T a = is_julia ? T(julia.cx) : xs(column), b = is_julia ? T(julia.cy) : ys(row);
    T x = is_julia ? xs(column) : 0, y = is_julia ? ys(row) : 0;
    int k = 0;
    for (; k < limit - 1 && x * x + y * y < T(6.25); ++k) {
      const T next = x * x - y * y + a;
      y = 2 * x * y + b;
      x = next;
    }
    counts(row, column) = k;
  }
};

struct EscapeCase {
  double x0, x1, y0, y1;
  int limit;
  std::int64_t nx = full_side, ny = full_side;
};

template <class T, class System>
void escape(benchmark::State& state, EscapeCase view, T /*precision*/, System system) {
  const Kokkos::View<T*> xs = on_device<T>(evenly_spaced(view.x0, view.x1, view.nx));
  const Kokkos::View<T*> ys = on_device<T>(evenly_spaced(view.y0, view.y1, view.ny));
  const Kokkos::View<int**, Right> counts("keel::benchmark::counts", view.ny, view.nx);
  constexpr bool is_julia = std::is_same_v<System, Julia>;
  PlainEscape<T, is_julia> plain{xs, ys, counts, view.limit, {}};
  if constexpr (is_julia) plain.julia = system;
  compare(
      state, counts, 0.1, [&] { escape_time(Exec(), system, xs, ys, {2.5, view.limit}, counts); },
      [&] { Kokkos::parallel_for("keel::benchmark::plain", index_range(Exec(), view.nx * view.ny), plain); });
}

constexpr EscapeCase whole{-2.5, 2.5, -2.5, 2.5, 256}, set{-2, 0.5, -1.25, 1.25, 4096};
constexpr EscapeCase seahorse{-0.76, -0.73, 0.09, 0.12, 4096}, julia{-1.6, 1.6, -1, 1, 1000};
// No point of this view lies in the cardioid or the disc.
constexpr EscapeCase spiral{-0.7440, -0.7433, 0.1315, 0.1322, 2000, full_side / 2 + 1, full_side / 4 - 1};
constexpr EscapeCase small{-2, 0.5, -1.25, 1.25, 1000, 211, 149}, line{-2, 0.5, 0.1, 0.1, 1000, full_sweep, 1};
BENCHMARK_CAPTURE(escape, whole, whole, 0.0, Mandelbrot())->Apply(perf::measured);
BENCHMARK_CAPTURE(escape, set, set, 0.0, Mandelbrot())->Apply(perf::measured);
BENCHMARK_CAPTURE(escape, seahorse, seahorse, 0.0, Mandelbrot())->Apply(perf::measured);
BENCHMARK_CAPTURE(escape, spiral, spiral, 0.0, Mandelbrot())->Apply(perf::measured);
BENCHMARK_CAPTURE(escape, small, small, 0.0, Mandelbrot())->Apply(perf::measured);
BENCHMARK_CAPTURE(escape, line, line, 0.0, Mandelbrot())->Apply(perf::measured);
BENCHMARK_CAPTURE(escape, set_float, set, 0.0F, Mandelbrot())->Apply(perf::measured);
BENCHMARK_CAPTURE(escape, julia, julia, 0.0, Julia{-0.8, 0.156})->Apply(perf::measured);

/// The argument is the width of the rim that is left out, as ghost cells would be.
void transform_field(benchmark::State& state) {
  const int side = is_gpu<Exec> ? 400 : 128;
  const Kokkos::View<double***, Right> from("keel::benchmark::from", side, side, side);
  const Kokkos::View<double***, Right> to("keel::benchmark::to", side, side, side);
  Kokkos::deep_copy(from, 1.5);
  const std::pair<int, int> inner(state.range(0), side - state.range(0));
  const auto input = Kokkos::subview(from, inner, inner, inner), output = Kokkos::subview(to, inner, inner, inner);
  const auto square = KOKKOS_LAMBDA(double x) { return x * x; };
  const double seconds = perf::measure(state, [&] { transform(Exec(), square, input, output); });
  state.counters["GB/s"] = 16e-9 * double(output.size()) / seconds;
}
BENCHMARK(transform_field)->Arg(0)->Arg(2)->Apply(perf::measured);

}  // namespace
}  // namespace keel::maps
