// Statistics, a histogram and named reductions of a velocity field with two ghost layers. Needs no MPI.
#include <iostream>
#include <keel/core/field_histogram.hpp>
#include <keel/core/reduction.hpp>

bool analyse() {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double***> velocity("velocity", 2, 104, 104);
  Kokkos::parallel_for(
      "shear", Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {104, 104}),
      KOKKOS_LAMBDA(int i, int j) { velocity(0, i, j) = j - 2; });

  const keel::FieldAxes axes{.outer_axes = 1, .ghosts = {2}};
  const keel::FieldStatistics statistics(exec, velocity, axes);
  const keel::Summary first = statistics(exec, velocity)[0].summary();
  std::cout << "mean " << first.mean << ", variance " << first.variance << '\n';

  keel::FieldHistogram histogram(exec, velocity, {keel::Bins::linear(4, 0, 80)}, axes);
  const keel::Histogram& bins = histogram(exec, velocity)[0];
  std::cout << "counts " << keel::join(bins.counts(), " ") << ", above " << bins.above().count << '\n';

  const auto u = Kokkos::subview(velocity, 0, Kokkos::ALL, Kokkos::ALL);
  const auto energy = KOKKOS_LAMBDA(int i, int j) { return u(i, j) * u(i, j) / 2; };
  const auto shear = KOKKOS_LAMBDA(int i, int j) { return (u(i, j + 1) - u(i, j - 1)) / 2; };
  namespace reduce = keel::reduce;
  keel::Reduction diagnostics(exec, keel::interior(u, {2}), reduce::avg("shear", shear),
                              reduce::group("energy", reduce::sum("total", energy), reduce::max("peak", energy)));
  const double peak = diagnostics(exec)["energy"]["peak"].value();
  std::cout << diagnostics(exec) << '\n';

  return first.mean == 49.5 && first.variance == 833.25 && bins.above().count == 1900 && peak == 4900.5;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return analyse() ? 0 : 1;
}
