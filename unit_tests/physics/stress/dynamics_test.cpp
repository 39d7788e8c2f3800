#include <keel/io/stress/checkpoint.hpp>
#include <keel/physics/stress/dynamics_engine.hpp>
#include <random>

#include "all_pairs.hpp"
#include "support/expect.hpp"
#include "support/ranks.hpp"

namespace keel::testing {
namespace {

ParticleSystem lattice_of(std::int64_t cells, double temperature, int dimensions = 3, double density = 0.8442) {
  return fcc_lattice(Communicator(MPI_COMM_WORLD), {dimensions, cells, density, temperature});
}

ForceField<LennardJones> unit_field(Truncation truncation = Truncation::plain) {
  return {{{0, 0, LennardJones::parameters(1, 1), 2.5}}, truncation};
}

std::unique_ptr<Dynamics> start(const ParticleSystem& system, const DynamicsOptions& options = {},
                                const ForceField<LennardJones>& field = unit_field()) {
  return make_lennard_jones_dynamics({}, MPI_COMM_WORLD, system, field, options);
}

std::pair<double, double> plain_pair(double sigma, double r) {
  const double s6 = std::pow(sigma / r, 6);
  return {4 * s6 * (s6 - 1), 24 * s6 * (2 * s6 - 1) / r};
}

std::pair<double, double> unit_pair(int /*a*/, int /*b*/, double r) {
  return r < 2.5 ? plain_pair(1, r) : std::pair(0.0, 0.0);
}

template <class Pair>
void expect_no_missed_pair(Dynamics& dynamics, const Pair& pair, double tolerance = 1e-11) {
  const Measurement found = dynamics.measure(), expected = sum_over_all_pairs(dynamics.system(), 2.5, pair);
  EXPECT_NEAR(found.potential_energy, expected.potential_energy, tolerance * double(dynamics.atom_count()));
  expect_near(found.virial_pressure, expected.virial_pressure, tolerance);
}

/// Boxes from smaller than the cutoff upwards, stretched, sheared and far from the origin, with hot atoms.
TEST(Dynamics, RandomBoxesMissNoPair) {
  std::mt19937 random(5);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const double sigmas[2][2] = {{1, 0.8}, {0.8, 0.9}};
  for (int trial = 0; trial < 16; ++trial) {
    SCOPED_TRACE(trial);
    const int dimensions = trial % 4 == 3 ? 2 : 3;
    ParticleSystem system = lattice_of(dimensions == 2 ? 2 + trial / 2 : 1 + trial / 5, 3, dimensions, 0.6);
    const SimulationBox upright = system.box;
    SimulationBox& box = system.box;
    for (int axis = 0; axis < dimensions; ++axis)
      box.lengths[axis] *= between(1, 1.5), box.origin[axis] = between(-99, 99);
    box.xy = between(-0.4, 0.4) * upright.lengths.x;
    if (dimensions == 3)
      box.xz = between(-0.4, 0.4) * upright.lengths.x, box.yz = between(-0.4, 0.4) * upright.lengths.y;
    system.masses = {1, 0.7};
    for (Atom& atom : system.atoms) {
      atom.position = box.origin + box.along_edges(upright.fractional(atom.position));
      atom.type = int(atom.id % 3 == 0);
    }
    ForceField<LennardJones> field{.truncation = Truncation::force_shifted};
    for (const auto& [a, b] : {std::pair{0, 0}, {1, 0}, {1, 1}}) {
      field.pairs.push_back({a, b, LennardJones::parameters(1, sigmas[a][b]), 2.5 * sigmas[a][b]});
    }
    const auto pair = [&](int a, int b, double r) {
      const double cutoff = 2.5 * sigmas[a][b];
      const auto here = plain_pair(sigmas[a][b], r), end = plain_pair(sigmas[a][b], cutoff);
      return r < cutoff ? std::pair(here.first - end.first + (r - cutoff) * end.second, here.second - end.second)
                        : std::pair(0.0, 0.0);
    };
    const bool is_mixed = trial % 3 == 1;
    const auto dynamics =
        start(system, {.dt = 0.004, .precision = PairPrecision(is_mixed), .skin = between(0.1, 0.8)}, field);
    for (const int steps : {0, 37, 90}) {
      dynamics->advance(steps);
      expect_no_missed_pair(*dynamics, pair, is_mixed ? 1e-5 : 1e-11);
    }
  }
}

/// The lists are sized for the mean density, and on several ranks most start with no atoms.
TEST(Dynamics, DropletInVacuumGrowsTheLists) {
  // In the larger box, the plan underrates the droplet's density.
  for (const double side : {40, 400}) {
    ParticleSystem system = lattice_of(4, 0.5);
    system.box.lengths = {side, side, side};
    for (Atom& atom : system.atoms) atom.velocity.x += 30;
    const auto dynamics = start(system);
    for (const int steps : {0, 120}) {
      dynamics->advance(steps);
      expect_no_missed_pair(*dynamics, unit_pair);
    }
  }
}

TEST(Dynamics, PlansForTheDensityAroundAnAtom) {
  const Communicator comm(MPI_COMM_WORLD);
  ParticleSystem system = lattice_of(12, 1);
  EXPECT_EQ(md::find_crowding(comm, system, 2.5), 1);
  system.box.lengths.z *= 4;
  EXPECT_NEAR(md::find_crowding(comm, system, 2.5), 4, 0.5);
}

TEST(Dynamics, MixedPrecisionIsAsGoodInAHugeBox) {
  ParticleSystem system = lattice_of(3, 1);
  system.box.lengths = {2e4, 2e4, 2e4};
  for (Atom& atom : system.atoms) atom.position = atom.position + Vector3<double>{1.5e4, 1.5e4, 1.5e4};
  const auto dynamics = start(system, {.precision = PairPrecision::mixed});
  dynamics->advance(30);
  EXPECT_NEAR(
      dynamics->measure().potential_energy / sum_over_all_pairs(dynamics->system(), 2.5, unit_pair).potential_energy, 1,
      1e-6);
}

/// With the thermostat's own terms, if there is one.
double conserved_energy(Dynamics& dynamics) {
  const Measurement now = dynamics.measure();
  double energy = now.potential_energy + now.kinetic_energy;
  if (const auto bath = dynamics.thermostat()) {
    const double rate = bath->friction * bath->damping;
    energy +=
        degrees_of_freedom(3, dynamics.atom_count()) * bath->temperature * (rate * rate / 2 + bath->friction_integral);
  }
  return energy / double(dynamics.atom_count());
}

TEST(Dynamics, ConservesEnergyOverTenThousandSteps) {
  if (world_size() > 1) GTEST_SKIP() << "ranks that share a core take long over so many steps";
  for (const PairPrecision precision : {PairPrecision::full, PairPrecision::mixed}) {
    const auto dynamics = start(lattice_of(5, 1.44), {.precision = precision}, unit_field(Truncation::force_shifted));
    dynamics->advance(500);
    const double initial = conserved_energy(*dynamics);
    double worst = 0;
    for (int stretch = 0; stretch < 20; ++stretch) {
      dynamics->advance(500);
      worst = std::max(worst, std::abs(conserved_energy(*dynamics) - initial));
    }
    RecordProperty(concat("energy_error_", int(precision)), concat(worst));
    EXPECT_LT(worst, 5e-4);
  }
}

TEST(Dynamics, ThermostatHoldsItsTemperatureAndConservesItsEnergy) {
  const auto dynamics =
      start(lattice_of(4, 2), {.dt = 0.004, .thermostat = Thermostat{1.5, 0.1}}, unit_field(Truncation::force_shifted));
  dynamics->advance(400);
  const double initial = conserved_energy(*dynamics);
  std::vector<std::int64_t> steps(800);
  std::iota(steps.begin(), steps.end(), dynamics->step());
  double kinetic_energy = 0;
  for (const Measurement& sample : dynamics->advance(800, steps)) kinetic_energy += sample.kinetic_energy / 800;
  EXPECT_NEAR(2 * kinetic_energy / degrees_of_freedom(3, 256), 1.5, 0.03);
  EXPECT_NEAR(conserved_energy(*dynamics), initial, 2e-3);
}

TEST(Dynamics, RepeatsBitForBitHoweverItIsCalled) {
  const DynamicsOptions options{.thermostat = Thermostat{1}};
  const auto whole = start(lattice_of(5, 1.44), options), pieces = start(lattice_of(5, 1.44), options);
  whole->advance(90);
  for (const int steps : {1, 0, 30, 59}) pieces->advance(steps);
  EXPECT_EQ(whole->measure().pressure(), pieces->measure().pressure());
}

/// Steps that take no sample have a pair loop of their own for each kind of force field.
TEST(Dynamics, SamplingDoesNotChangeTheMotion) {
  for (int variant = 0; variant < 8; ++variant) {
    SCOPED_TRACE(variant);
    const DynamicsOptions options{.precision = PairPrecision(variant & 1)};
    ParticleSystem system = lattice_of(3, 1.44);
    ForceField<LennardJones> field = unit_field(variant & 2 ? Truncation::force_shifted : Truncation::plain);
    if (variant & 4) {
      system.masses = {1, 2};
      for (Atom& atom : system.atoms) atom.type = int(atom.id % 2);
      field.pairs.push_back({0, 1, LennardJones::parameters(1.5, 0.8), 2});
      field.pairs.push_back({1, 1, LennardJones::parameters(0.5, 0.9), 2.2});
    }
    const auto sampled = start(system, options, field), unsampled = start(system, options, field);
    sampled->advance(6, std::vector<std::int64_t>{0, 1, 2, 3, 4, 5});
    unsampled->advance(6);
    expect_near(unsampled->measure().pressure(), sampled->measure().pressure(), variant & 1 ? 1e-6 : 1e-13);
  }
}

TEST(Dynamics, GoesOnFromACheckpointOnOtherRanks) {
  const Communicator world(MPI_COMM_WORLD);
  const ScratchFolder folder;
  DynamicsOptions options{.dt = 0.004, .thermostat = Thermostat{1, 0.2}};
  const auto field = unit_field(Truncation::shifted);
  const auto unbroken = start(lattice_of(4, 1.44), options, field);
  unbroken->advance(31);
  options.first_step = 31;
  options.thermostat = unbroken->thermostat();
  write_md_checkpoint(world, folder / "state.h5", {unbroken->system(), field, options, 70});
  unbroken->advance(39);
  const Measurement expected = unbroken->measure();
  on_first_ranks((world.size() + 1) / 2, [&](MPI_Comm comm) {
    const MdCheckpoint state = read_md_checkpoint(Communicator(comm), folder / "state.h5");
    const auto restarted = make_lennard_jones_dynamics({}, comm, state.system, state.force_field, state.options);
    restarted->advance(state.last_step - restarted->step());
    EXPECT_EQ(restarted->step(), 70);
    expect_near(restarted->measure().pressure(), expected.pressure(), 1e-11);
    EXPECT_NEAR(restarted->measure().potential_energy, expected.potential_energy, 1e-9);
  });
}

TEST(Dynamics, FaultsOnOneRankReachAll) {
  const auto with_atom_2 = [](auto change) {
    ParticleSystem system = lattice_of(4, 1);
    if (system.atoms[1].id == 2) change(system.atoms[1]);
    return system;
  };
  EXPECT_TRUE(throws_with("atom 2 flew off in step 1",
                          [&] { start(with_atom_2([](Atom& a) { a.velocity.x = 1e30; }))->advance(50); }));
  EXPECT_TRUE(throws_with("atoms overlap", [&] { start(with_atom_2([](Atom& a) { a.position = {}; }))->measure(); }));
  EXPECT_TRUE(throws_with("atom 2 is not finite",
                          [&] { start(with_atom_2([](Atom& a) { a.position.y = quiet_nan<double>; })); }));
  EXPECT_TRUE(throws_with("atom 2 has type 1", [&] { start(with_atom_2([](Atom& a) { a.type = 1; })); }));
  EXPECT_TRUE(throws_with("time step must be positive", [&] { start(lattice_of(2, 1), {.dt = 0}); }));
  EXPECT_TRUE(throws_with("0-0 has no interaction", [&] { start(lattice_of(2, 1), {}, {}); }));
  EXPECT_TRUE(throws_with("times across", [&] { start(lattice_of(2, 1), {.skin = 1000}); }));
  EXPECT_TRUE(
      throws_with("out of order", [&] { start(lattice_of(2, 1))->advance(5, std::vector<std::int64_t>{2, 5}); }));
}

}  // namespace

/// u = a / r^2 + b / r^4 + c r^2: more parameters than one record of coefficients holds.
struct ThreeTerms {
  static constexpr int parameter_count = 3;

  template <class Real>
  KOKKOS_INLINE_FUNCTION PairTerms<Real> operator()(Real r2, const Real* p) const {
    const Real s = reciprocal(r2);
    return {(p[0] + p[1] * s) * s + p[2] * r2, (2 * p[0] + 4 * p[1] * s) * s * s - 2 * p[2]};
  }
};

TEST(Dynamics, TakesAPotentialOfTheCallers) {
  ParticleSystem system = lattice_of(3, 1);
  system.masses = {1, 2};
  for (Atom& atom : system.atoms) atom.type = int(atom.id % 2);
  const ForceField<ThreeTerms> field{{{0, 0, {1, 2, 0.1}, 2}, {0, 1, {2, 2, 0.1}, 2}, {1, 1, {3, 2, 0.1}, 2}}};
  const auto dynamics = make_dynamics(Kokkos::DefaultExecutionSpace(), MPI_COMM_WORLD, system, field);
  dynamics->advance(40);
  expect_no_missed_pair(*dynamics, [](int a, int b, double r) {
    const double first = 1 + a + b;
    if (r >= 2) return std::pair(0.0, 0.0);
    return std::pair(first / (r * r) + 2 / std::pow(r, 4) + 0.1 * r * r,
                     2 * first / std::pow(r, 3) + 8 / std::pow(r, 5) - 0.2 * r);
  });
}

}  // namespace keel::testing
