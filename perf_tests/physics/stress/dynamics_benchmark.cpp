/// The Lennard-Jones melt: an fcc lattice of density 0.8442 that starts at temperature 1.44, with a cutoff of 2.5.
#include <keel/core/backend.hpp>
#include <keel/physics/stress/dynamics.hpp>

#include "lammps_peer.hpp"
#include "support/timing.hpp"

namespace {

struct Melt {
  keel::LatticeOptions lattice{.density = 0.8442, .temperature = 1.44};
  keel::ForceField<keel::LennardJones> field{{{0, 0, keel::LennardJones::parameters(1, 1), 2.5}}};
  keel::DynamicsOptions options{};
  /// Every fifth atom is of a second type.
  bool is_mixture = false;
  bool runs_lammps = false;
};

/// The arguments are the unit cells along an axis, whether precision is mixed, and the steps between samples or 0.
void dynamics(benchmark::State& state, Melt melt) {
  const keel::Communicator comm(MPI_COMM_WORLD);
  melt.lattice.cells = state.range(0);
  melt.options.precision = state.range(1) ? keel::PairPrecision::mixed : keel::PairPrecision::full;
  const std::int64_t interval = state.range(2);
  keel::ParticleSystem system = keel::fcc_lattice(comm, melt.lattice);
  if (melt.is_mixture) {
    system.masses = {1, 1};
    for (keel::Atom& atom : system.atoms) atom.type = int(atom.id % 5 == 0);
  }
  const auto run = keel::make_lennard_jones_dynamics({}, comm.mpi(), system, melt.field, melt.options);
  run->advance(200);
  const keel::Measurement before = run->measure();

  const double atoms = double(run->atom_count());
  const double work = keel::is_gpu<Kokkos::DefaultExecutionSpace> ? 4e6 : 5e5;
  const std::int64_t steps = 16 * std::clamp(std::int64_t(work / atoms / 16), std::int64_t(5), std::int64_t(64));
  std::vector<std::int64_t> sample_steps;
  const double seconds = keel::perf::measure(
      state,
      [&] {
        sample_steps.clear();
        for (std::int64_t k = 0; interval > 0 && k < steps; k += interval) sample_steps.push_back(run->step() + k);
        run->advance(steps, sample_steps);
      },
      3);

  const keel::Measurement after = run->measure();
  const double drift =
      (after.potential_energy + after.kinetic_energy - before.potential_energy - before.kinetic_energy) / atoms;
  if (!melt.options.thermostat && !(std::abs(drift) < 0.01)) state.SkipWithError("the energy drifted");
  state.counters["atoms"] = atoms;
  state.counters["Matom_steps/s"] = 1e-6 * atoms * double(steps) / seconds;
  if (melt.runs_lammps && !keel::is_gpu<Kokkos::DefaultExecutionSpace> && comm.size() == 1) {
    state.counters["peer_Matom_steps/s"] =
        1e-6 * atoms * double(steps) / keel::perf::lammps_melt_seconds(melt.lattice.cells, steps);
  }
  state.counters["steps_per_list"] = double(run->step()) / double(run->list_builds());
  state.counters["bytes_per_atom"] = double(keel::global_sum(comm, std::int64_t(run->device_bytes()))) / atoms;
}

Melt kob_andersen() {
  using keel::LennardJones;
  return {.lattice = {.density = 1.2, .temperature = 2},
          .field = {{{0, 0, LennardJones::parameters(1, 1), 2.5},
                     {0, 1, LennardJones::parameters(1.5, 0.8), 2.0},
                     {1, 1, LennardJones::parameters(0.5, 0.88), 2.2}},
                    keel::Truncation::shifted},
          .options = {.dt = 0.004},
          .is_mixture = true};
}

Melt force_shifted() {
  Melt melt;
  melt.field.truncation = keel::Truncation::force_shifted;
  return melt;
}

void shapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"cells", "mixed", "sample_every"})->Apply(keel::perf::measured);
}

BENCHMARK_CAPTURE(dynamics, melt, Melt{})->ArgsProduct({{10, 20, 40, 64}, {0, 1}, {0, 16, 1}})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, beside_lammps, Melt{.runs_lammps = true})->Args({20, 0, 16})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, thermostat, Melt{.options = {.thermostat = keel::Thermostat{0.722}}})
    ->ArgsProduct({{8, 37}, {0, 1}, {16}})
    ->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, mixture, kob_andersen())->ArgsProduct({{13, 37}, {0, 1}, {16}})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, force_shifted, force_shifted())->ArgsProduct({{37}, {0, 1}, {16}})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, gas, Melt{.lattice = {.density = 0.05, .temperature = 1.5}})
    ->ArgsProduct({{37}, {0, 1}, {16}})
    ->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, flat, Melt{.lattice = {.dimensions = 2, .density = 0.7, .temperature = 1}})
    ->ArgsProduct({{317}, {0, 1}, {16}})
    ->Apply(shapes);

}  // namespace
