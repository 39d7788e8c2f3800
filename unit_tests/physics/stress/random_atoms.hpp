#pragma once

#include <Kokkos_Core.hpp>
#include <random>

namespace keel::testing {

/// Values over many orders of magnitude, the same on every rank, in a View of any layout.
template <class View>
View randomised(View view, unsigned seed) {
  std::mt19937_64 random(seed);
  const auto host = Kokkos::create_mirror_view(view);
  for (std::size_t i = 0; i < view.extent(0); ++i) {
    for (std::size_t a = 0; a < view.extent(1); ++a) {
      for (std::size_t b = 0; b < view.extent(2); ++b) {
        host.access(i, a, b) =
            float(std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), int(random() % 20) - 10));
      }
    }
  }
  Kokkos::deep_copy(view, host);
  return view;
}

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

/// Per-atom Views as a host code might hold them.
template <class T, int D, class Layout = Kokkos::DefaultExecutionSpace::array_layout>
struct RandomAtoms {
  Kokkos::View<T***, Layout> virial;
  Kokkos::View<T*, Layout> mass;
  Kokkos::View<T**, Layout> velocity;

  explicit RandomAtoms(int count, unsigned seed = 0)
      : virial(randomised(decltype(virial)("virial", count, D, D), seed)),
        mass(randomised(decltype(mass)("mass", count), seed + 1)),
        velocity(randomised(decltype(velocity)("velocity", count, D), seed + 2)) {}

  /// Calls `work(virial, mass, velocity)` with the atoms from `begin` up to `end`.
  template <class Work>
  auto with_range(std::int64_t begin, std::int64_t end, const Work& work) const {
    const std::pair range(begin, end);
    return work(Kokkos::subview(virial, range, Kokkos::ALL, Kokkos::ALL), Kokkos::subview(mass, range),
                Kokkos::subview(velocity, range, Kokkos::ALL));
  }
};

}  // namespace keel::testing
