#include <keel/io/stress/lammps_data.hpp>
#include <numeric>

#include "all_pairs.hpp"
#include "support/reference.hpp"

namespace keel::testing {
namespace {

std::filesystem::path stress_data(const std::string& name) { return test_file("physics/stress/data/" + name); }

SixComponents six_columns(const CsvTable& table, const std::string& prefix, std::size_t row) {
  SixComponents values{};
  const char* names[] = {"xx", "yy", "zz", "xy", "xz", "yz"};
  for (int c = 0; c < 6; ++c) values[c] = table.number(prefix + names[c], row);
  return values;
}

ParticleSystem read_for_root(const std::filesystem::path& path, int dimensions) {
  ParticleSystem system = read_lammps_data(path, dimensions).system;
  if (!Communicator(MPI_COMM_WORLD).is_root()) system.atoms.clear();
  return system;
}

Truncation truncation_named(const std::string& name) {
  return name == "plain" ? Truncation::plain : name == "shifted" ? Truncation::shifted : Truncation::force_shifted;
}

std::unique_ptr<Dynamics> lammps_case(const std::string& name, PairPrecision precision) {
  const CsvTable cases(stress_data("cases.csv")), coefficients(stress_data("pair_coeffs.csv"));
  std::size_t row = 0;
  while (cases.text("case", row) != name) ++row;
  std::vector<LennardJonesPair> pairs;
  for (std::size_t k = 0; k < coefficients.rows(); ++k) {
    const auto value = [&](const char* column) { return coefficients.number(column, k); };
    if (coefficients.text("case", k) != name) continue;
    pairs.push_back(
        {int(value("type_i")) - 1, int(value("type_j")) - 1, value("epsilon"), value("sigma"), value("cutoff")});
  }
  const ParticleSystem system = read_for_root(stress_data(name + ".data"), int(cases.number("dimension", row)));
  const auto field =
      lennard_jones_field(int(system.masses.size()), pairs, truncation_named(cases.text("truncation", row)));
  return make_lennard_jones_dynamics({}, MPI_COMM_WORLD, system, field,
                                     {.dt = cases.number("dt", row), .precision = precision});
}

std::vector<Measurement> steps_0_to_100(Dynamics& dynamics) {
  std::vector<std::int64_t> steps(100);
  std::iota(steps.begin(), steps.end(), 0);
  std::vector<Measurement> samples = dynamics.advance(100, steps);
  samples.push_back(dynamics.measure());
  return samples;
}

class LammpsCase : public ::testing::TestWithParam<std::string> {};

TEST_P(LammpsCase, MatchesAtEveryStep) {
  const CsvTable expected(stress_data(GetParam() + ".series.csv"));
  const auto dynamics = lammps_case(GetParam(), PairPrecision::full);
  const auto atoms = double(dynamics->atom_count());
  for (const Measurement& sample : steps_0_to_100(*dynamics)) {
    SCOPED_TRACE(sample.step);
    const double tolerance = sample.step == 0 ? 1e-11 : 1e-9;
    ASSERT_NEAR(sample.potential_energy / atoms, expected.number("potential_energy", sample.step) / atoms, tolerance);
    ASSERT_NEAR(sample.kinetic_energy / atoms, expected.number("kinetic_energy", sample.step) / atoms, tolerance);
    expect_near(sample.kinetic_pressure, six_columns(expected, "pkin_", sample.step), tolerance);
    expect_near(sample.virial_pressure, six_columns(expected, "pvir_", sample.step), tolerance);
  }
  EXPECT_GT(dynamics->list_builds(), 2);
}

/// Later steps allow for one pair on the other side of the cutoff, where the force jumps.
TEST_P(LammpsCase, MixedPrecisionKeepsItsBound) {
  const CsvTable expected(stress_data(GetParam() + ".series.csv"));
  const auto dynamics = lammps_case(GetParam(), PairPrecision::mixed);
  const auto atoms = double(dynamics->atom_count());
  double worst[2] = {};
  for (const Measurement& sample : steps_0_to_100(*dynamics)) {
    const SixComponents pressure = sample.pressure(), reference = six_columns(expected, "p_", sample.step);
    double& error = worst[sample.step > 0];
    error =
        std::max(error, std::abs(sample.potential_energy - expected.number("potential_energy", sample.step)) / atoms);
    for (int c = 0; c < 6; ++c) error = std::max(error, std::abs(pressure[c] - reference[c]));
  }
  RecordProperty("errors", concat(worst[0], " ", worst[1]));
  EXPECT_LT(worst[0], 2e-6);
  EXPECT_LT(worst[1], 5e-4);
}

INSTANTIATE_TEST_SUITE_P(Reference, LammpsCase,
                         ::testing::Values("lj_liquid", "ka_mixture", "fluid_2d", "triclinic_sheared"),
                         [](const auto& test) { return test.param; });

TEST(Reference, PerAtomTable) {
  const CsvTable expected(stress_data("ka_mixture.per_atom.csv"));
  const auto dynamics = lammps_case("ka_mixture", PairPrecision::full);
  const std::vector<AtomForces> atoms = gathered_by_id(dynamics->atom_forces());
  ASSERT_EQ(atoms.size(), expected.rows());
  for (std::size_t row = 0; row < atoms.size(); ++row) {
    ASSERT_EQ(atoms[row].id, expected.number("id", row));
    ASSERT_NEAR(atoms[row].potential_energy, expected.number("potential_energy", row), 1e-11);
    for (int axis = 0; axis < 3; ++axis) {
      ASSERT_NEAR(atoms[row].force[axis], expected.number(concat('f', "xyz"[axis]), row), 1e-11);
    }
    expect_near(std::to_array(atoms[row].virial_stress), six_columns(expected, "svir_", row), 1e-11);
  }
}

TEST(Reference, NistConfigurations) {
  const std::filesystem::path folder = external_file("stress/nist");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  for (const std::string table_name : {"recomputed.csv", "published.csv"}) {
    const CsvTable table(folder / table_name);
    for (std::size_t row = 0; row < table.rows(); ++row) {
      SCOPED_TRACE(concat(table_name, ", row ", row));
      const ParticleSystem system = read_for_root(folder / (table.text("case", row) + ".data"), 3);
      const auto field = lennard_jones_field(1, {{.cutoff = table.number("cutoff", row)}},
                                             truncation_named(table.text("truncation", row)));
      const auto dynamics = make_lennard_jones_dynamics({}, MPI_COMM_WORLD, system, field);
      const Measurement found = dynamics->measure();
      const double energy = table.number("u_pair", row);
      if (table_name == "recomputed.csv") {
        EXPECT_NEAR(found.potential_energy, energy, 1e-11 * double(dynamics->atom_count()));
        expect_near(found.virial_pressure, six_columns(table, "pvir_", row), 1e-11);
        continue;
      }
      EXPECT_NEAR(found.potential_energy / energy, 1, 5e-5);
      if (table.text("w_pair", row).empty()) continue;
      const SixComponents& p = found.virial_pressure;
      EXPECT_NEAR((p[0] + p[1] + p[2]) * system.box.volume() / table.number("w_pair", row), 1, 5e-5);
    }
  }
}

}  // namespace
}  // namespace keel::testing
