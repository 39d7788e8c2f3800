/// The Lennard-Jones melt: an fcc lattice of density 0.8442 that starts at temperature 1.44, with a cutoff of 2.5.
#include <keel/core/backend.hpp>
#include <keel/physics/stress/dynamics.hpp>

#include "lammps_peer.hpp"
#include "support/traffic.hpp"

namespace {

constexpr bool on_gpu = keel::is_gpu<Kokkos::DefaultExecutionSpace>;
/// The host gets smaller systems of the same kinds.
constexpr int wide_cells = on_gpu ? 37 : 17, flat_cells = on_gpu ? 317 : 101;
const std::vector<std::int64_t> melt_cells =
    on_gpu ? std::vector<std::int64_t>{10, 20, 40, 64} : std::vector<std::int64_t>{10, 20};

struct Melt {
  keel::LatticeOptions lattice{.density = 0.8442, .temperature = 1.44};
  keel::ForceField<keel::LennardJones> field{{{0, 0, keel::LennardJones::parameters(1, 1), 2.5}}};
  keel::DynamicsOptions options{};
  /// Every fifth atom is of a second type.
  bool is_mixture = false;
  bool runs_lammps = false;
  /// Changes the lattice's box and atoms.
  void (*reshape)(keel::ParticleSystem&) = nullptr;
};

/// A melt past its first 200 steps.
std::unique_ptr<keel::Dynamics> settled(Melt melt, std::int64_t cells, bool is_mixed) {
  melt.lattice.cells = cells;
  melt.options.precision = is_mixed ? keel::PairPrecision::mixed : keel::PairPrecision::full;
  keel::ParticleSystem system = keel::fcc_lattice(keel::Communicator(MPI_COMM_WORLD), melt.lattice);
  if (melt.is_mixture) {
    system.masses = {1, 1};
    for (keel::Atom& atom : system.atoms) atom.type = int(atom.id % 5 == 0);
  }
  if (melt.reshape) melt.reshape(system);
  auto run = keel::make_lennard_jones_dynamics({}, MPI_COMM_WORLD, system, melt.field, melt.options);
  run->advance(200);
  return run;
}

/// Enough for many builds of the lists.
std::int64_t timed_steps(const keel::Dynamics& run) {
  const double work = on_gpu ? 2e7 : 5e5;
  return 16 * std::clamp<std::int64_t>(std::int64_t(work / double(run.atom_count()) / 16), 5, 64);
}

/// An `interval` of 0 takes no samples.
void advance_sampling(keel::Dynamics& run, std::int64_t steps, std::int64_t interval) {
  std::vector<std::int64_t> sample_steps;
  for (std::int64_t k = 0; interval > 0 && k < steps; k += interval) sample_steps.push_back(run.step() + k);
  run.advance(steps, sample_steps);
}

double energy_per_atom(keel::Dynamics& run) {
  const keel::Measurement now = run.measure();
  return (now.potential_energy + now.kinetic_energy) / double(run.atom_count());
}

bool keeps_energy(keel::Dynamics& run) {
  const double before = energy_per_atom(run);
  run.advance(timed_steps(run));
  return std::abs(energy_per_atom(run) - before) < 0.01;
}

/// The arguments are the unit cells along an axis, whether precision is mixed, and the steps between samples.
void dynamics(benchmark::State& state, const Melt& melt) {
  const keel::Communicator comm(MPI_COMM_WORLD);
  const auto run = settled(melt, state.range(0), state.range(1) != 0);
  if (!melt.options.thermostat && !keeps_energy(*run)) return state.SkipWithError("the energy drifted");
  const double atoms = double(run->atom_count());
  const std::int64_t steps = timed_steps(*run);
  const double seconds = keel::perf::measure(state, [&] { advance_sampling(*run, steps, state.range(2)); }, 3);
  state.counters["atoms"] = atoms;
  state.counters["Matom_steps/s"] = 1e-6 * atoms * double(steps) / seconds;
  if (melt.runs_lammps && !on_gpu && comm.size() == 1) {
    state.counters["peer_Matom_steps/s"] =
        1e-6 * atoms * double(steps) / keel::perf::lammps_melt_seconds(state.range(0), steps);
  }
  state.counters["steps_per_list"] = double(run->step()) / double(run->list_builds());
  state.counters["bytes_per_atom"] = double(keel::global_sum(comm, std::int64_t(run->device_bytes()))) / atoms;
}

/// The share of the rate that sampling takes. Runs on the same course take turns, so that both build as many lists.
void sampling_cost(benchmark::State& state) {
  const auto start = [&] { return settled({}, state.range(0), state.range(1) != 0); };
  const auto plain = start(), sampled = start();
  const std::int64_t steps = timed_steps(*plain);
  const auto seconds_of = [&](keel::Dynamics& run, std::int64_t interval) {
    const Kokkos::Timer timer;
    advance_sampling(run, steps, interval);
    return keel::global_max(keel::Communicator(MPI_COMM_WORLD), timer.seconds());
  };
  std::vector<double> costs(on_gpu ? 7 : 3);
  double seconds = 0;
  for (double& cost : costs) {
    seconds = seconds_of(*sampled, state.range(2));
    cost = 100 * (1 - seconds_of(*plain, 0) / seconds);
  }
  std::sort(costs.begin(), costs.end());
  state.counters["percent"] = costs[costs.size() / 2];
  while (state.KeepRunning()) state.SetIterationTime(seconds);
}

/// The argument is the unit cells along the side of a cube with about as many atoms as each rank has.
void weak_scaling(benchmark::State& state) {
  const int ranks = keel::Communicator(MPI_COMM_WORLD).size();
  const std::int64_t cells = std::llround(double(state.range(0)) * std::cbrt(ranks));
  const auto run = settled({}, cells, false);
  if (!keeps_energy(*run)) return state.SkipWithError("the energy drifted");
  constexpr int steps = 32;
  keel::perf::measure_with_traffic(state, [&] { advance_sampling(*run, steps, 16); }, steps);
  state.counters["atoms"] = double(run->atom_count()) / ranks;
  // A rank cannot build lists alone, so these atoms hardly move.
  const auto frozen = settled({.options = {.dt = 1e-9}}, cells, false);
  keel::perf::measure_alone(state, [&] { advance_sampling(*frozen, steps, 16); }, steps);
}

/// A liquid film in a box of four times its thickness.
void add_vacuum(keel::ParticleSystem& system) { system.box.lengths.z *= 4; }

/// A ball of liquid in a box of twice its diameter.
void cut_droplet(keel::ParticleSystem& system) {
  const keel::Vector3<double> centre = 0.5 * system.box.lengths;
  std::erase_if(system.atoms, [&](const keel::Atom& atom) {
    return dot(atom.position - centre, atom.position - centre) > centre.x * centre.x;
  });
  system.box.lengths = 2.0 * system.box.lengths;
}

/// The same lattice in a box that leans by half its width, for an even number of cells.
void tilt(keel::ParticleSystem& system) { system.box.xy = system.box.lengths.x / 2; }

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

BENCHMARK_CAPTURE(dynamics, melt, Melt{})->ArgsProduct({melt_cells, {0, 1}, {16}})->Apply(shapes);
BENCHMARK(sampling_cost)->ArgsProduct({melt_cells, {0, 1}, {16, 1}})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, beside_lammps, Melt{.runs_lammps = true})->Args({20, 0, 16})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, thermostat, Melt{.options = {.thermostat = keel::Thermostat{0.722}}})
    ->ArgsProduct({{8, wide_cells}, {0, 1}, {16}})
    ->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, mixture, kob_andersen())->ArgsProduct({{13, wide_cells}, {0, 1}, {16}})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, force_shifted, force_shifted())->ArgsProduct({{wide_cells}, {0, 1}, {16}})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, gas, Melt{.lattice = {.density = 0.05, .temperature = 1.5}})
    ->ArgsProduct({{wide_cells}, {0, 1}, {16}})
    ->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, flat, Melt{.lattice = {.dimensions = 2, .density = 0.7, .temperature = 1}})
    ->ArgsProduct({{flat_cells}, {0, 1}, {16}})
    ->Apply(shapes);

BENCHMARK_CAPTURE(dynamics, film, Melt{.reshape = add_vacuum})->Args({wide_cells, 0, 16})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, droplet, Melt{.reshape = cut_droplet})->Args({wide_cells * 5 / 4, 0, 16})->Apply(shapes);
BENCHMARK_CAPTURE(dynamics, tilted, Melt{.reshape = tilt})->Args({wide_cells + 1, 0, 16})->Apply(shapes);
BENCHMARK(weak_scaling)->Name("weak/dynamics")->Arg(on_gpu ? 40 : 16)->Apply(keel::perf::measured);

}  // namespace
