#pragma once

#include <keel/io/text_file.hpp>
#include <keel/physics/stress/pair_potential.hpp>
#include <keel/physics/stress/particle_system.hpp>

namespace keel {

inline constexpr int most_atom_types = 1000;

/// As in LAMMPS' `pair_coeff` for lj/cut, but with types from 0.
struct LennardJonesPair {
  int first_type = 0, second_type = 0;
  double epsilon = 1, sigma = 1;
  std::optional<double> cutoff{};
};

struct LammpsData {
  /// Types count from 0. Without a Masses section, each mass is NaN.
  ParticleSystem system;
  std::vector<LennardJonesPair> pairs;
  /// The style of the file's pair coefficients if it is not lj/cut, in which case they are not read.
  std::string other_pair_style;
};

/// Reads a LAMMPS data file of point particles without charges or bonds. The file does not say whether it is 2D.
/// Not collective.
LammpsData read_lammps_data(const std::filesystem::path& path, int dimensions = 3);
LammpsData parse_lammps_data(std::string name, std::string_view text, int dimensions = 3);

/// A later pair replaces an earlier one of the same types. Unlike types that are not given mix geometrically, as for
/// lj/cut in LAMMPS. A pair without a cutoff takes `default_cutoff`, or else 2.5 sigma.
ForceField<LennardJones> lennard_jones_field(int types, const std::vector<LennardJonesPair>& pairs,
                                             Truncation truncation, std::optional<double> default_cutoff = {});

}  // namespace keel
