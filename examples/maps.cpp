// The logistic map, the Mandelbrot set, and where a map of one's own turns chaotic.
#include <cstdio>
#include <keel/physics/maps/escape_time.hpp>
#include <keel/physics/maps/share.hpp>
#include <keel/physics/maps/sweep.hpp>
#include <keel/physics/maps/systems.hpp>

// x <- 1 - a x^2. With Real left open, it runs on SIMD packs and has the same bits on every back end.
struct Quadratic {
  template <class Real>
  KOKKOS_INLINE_FUNCTION Real operator()(Real x, Real a) const {
    return 1 - a * x * x;
  }
  template <class Real>
  KOKKOS_INLINE_FUNCTION Real tangent(Real x, Real a, Real dx) const {
    return -2 * a * x * dx;
  }
};

bool run_shipped_maps(const Kokkos::DefaultExecutionSpace& exec) {
  const auto r = keel::copy_to_device(exec, "r", std::vector{2.0, 3.2, 4.0});
  const Kokkos::View<double**, Kokkos::LayoutRight> orbit("orbit", /*kept=*/8, r.size());
  keel::maps::sweep(exec, keel::maps::Logistic{}, r, /*start=*/0.5, /*transient=*/992, orbit);

  const auto xs = keel::copy_to_device(exec, "xs", keel::maps::evenly_spaced(-2, 1, 31));
  const auto ys = keel::copy_to_device(exec, "ys", keel::maps::evenly_spaced(0, 1, 11));
  const Kokkos::View<int**> counts("counts", ys.size(), xs.size());
  keel::maps::escape_time(exec, keel::maps::Mandelbrot{}, xs, ys, {.radius = 2.5, .limit = 256}, counts);

  const auto iterates = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), orbit);
  const auto steps = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), counts);
  return iterates(7, 0) == 0.5 && steps(0, 20) == 255 && steps(10, 30) == 2;
}

bool find_chaos(const Kokkos::DefaultExecutionSpace& exec) {
  constexpr int points = 2001;
  const std::vector<double> values = keel::maps::evenly_spaced(1.3, 1.5, points);
  const auto a = keel::copy_to_device(exec, "a", values);
  const Kokkos::View<double**, Kokkos::LayoutRight> orbit("orbit", 8, points);
  const Kokkos::View<double*> exponents("exponents", points);
  keel::maps::sweep(exec, Quadratic{}, a, /*start=*/0.1, /*transient=*/5000, orbit, /*lyapunov_steps=*/5000, exponents);

  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), exponents);
  int onset = 0;
  while (onset < points - 1 && found(onset) < 0.001) ++onset;
  std::printf("Chaos sets in at a = %.4f\n", values[onset]);
  return std::abs(values[onset] - 1.401155) < 2e-4;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  return run_shipped_maps(exec) && find_chaos(exec) ? 0 : 1;
}
