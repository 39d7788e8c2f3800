#include <algorithm>
#include <keel/io/stress/checkpoint.hpp>
#include <keel/io/stress/lammps_data.hpp>

#include "blame.hpp"
#include "stress_settings.hpp"

namespace keel::cli {
namespace {

/// A 2D file that is run as 3D would give numbers, but wrong ones.
void refuse_unstated_2d(const ParticleSystem& system, const std::string& file) {
  const auto is_in_plane = [&](const Atom& a) {
    return a.position.z == system.atoms[0].position.z && a.velocity.z == 0;
  };
  if (system.box.lengths.z <= 2 && std::all_of(system.atoms.begin(), system.atoms.end(), is_in_plane)) {
    throw InputError("--dim: the atoms of ", file, " lie in one plane of a thin box; say --dim 2 or --dim 3");
  }
}

/// The root keeps the atoms.
LammpsData read_on_root(const Communicator& comm, const MdSettings& settings) {
  LammpsData data;
  comm.on_root([&] {
    data = read_lammps_data(settings.file, settings.dimensions.value_or(3));
    if (!settings.dimensions) refuse_unstated_2d(data.system, settings.file);
  });
  comm.broadcast(data.system.box);
  comm.broadcast(data.system.masses);
  comm.broadcast(data.pairs);
  comm.broadcast(data.other_pair_style);
  return data;
}

void apply_masses(std::vector<double>& masses, const MdSettings& settings) {
  if (!settings.masses.empty()) {
    if (settings.masses.size() != masses.size()) {
      throw InputError("--masses: there are ", masses.size(), " types, but ", settings.masses.size(), " masses");
    }
    masses = settings.masses;
  }
  if (std::isnan(masses[0])) throw InputError("--masses is needed, as ", settings.file, " has no Masses section");
}

ForceField<LennardJones> chosen_force_field(LammpsData& data, const MdSettings& settings) {
  for (const auto& [i, j, epsilon, sigma, cutoff] : settings.pairs) {
    if (i < 1 || j < 1) throw InputError("--pair: types count from 1, so there is no pair ", i, " ", j);
    if (!(epsilon >= 0 && sigma > 0 && cutoff > 0 && std::isfinite(epsilon + sigma + cutoff))) {
      throw InputError("--pair ", i, " ", j, ": epsilon cannot be negative, and sigma and the cutoff must be positive");
    }
    data.pairs.push_back({i - 1, j - 1, epsilon, sigma, cutoff});
  }
  const int types = int(data.system.masses.size());
  if (data.pairs.empty() && !data.other_pair_style.empty()) {
    throw InputError("--pair is needed, as the coefficients in ", settings.file, " are for the pair style ",
                     TextFile::quote(data.other_pair_style), " rather than lj/cut");
  }
  if (data.pairs.empty() && types == 1) data.pairs.emplace_back();
  const Truncation truncation = settings.truncation == "plain"     ? Truncation::plain
                                : settings.truncation == "shifted" ? Truncation::shifted
                                                                   : Truncation::force_shifted;
  return blaming("--pair", [&] { return lennard_jones_field(types, data.pairs, truncation, settings.cutoff); });
}

ParticleSystem chosen_lattice(const Communicator& comm, const MdSettings& settings, double cutoff) {
  const double temperature = settings.initial_temperature.value_or(settings.temperature.value_or(1.44));
  const LatticeOptions lattice{settings.dimensions.value_or(3), *settings.fcc_cells, settings.density, temperature,
                               settings.seed};
  return blaming("--fcc", [&] {
    const LatticeShape shape = fcc_shape(lattice, comm.size());
    check_dynamics_size(comm.mpi(), shape.box, shape.atoms, cutoff, settings.skin);
    return fcc_lattice(comm, lattice);
  });
}

MdCheckpoint fresh_state(const Communicator& comm, const MdSettings& settings) {
  if (settings.file.empty() && !settings.fcc_cells) throw InputError("md needs a LAMMPS data file, --fcc or --restart");
  LammpsData data = settings.fcc_cells ? LammpsData() : read_on_root(comm, settings);
  apply_masses(data.system.masses, settings);
  ForceField<LennardJones> field = chosen_force_field(data, settings);
  if (settings.fcc_cells) data.system = chosen_lattice(comm, settings, field.longest_cutoff());
  return {std::move(data.system), std::move(field), {}, 1000};
}

}  // namespace

MdCheckpoint starting_state(const Communicator& comm, const MdSettings& settings) {
  MdCheckpoint state =
      settings.restart.empty() ? fresh_state(comm, settings) : read_md_checkpoint(comm, settings.restart);
  DynamicsOptions& options = state.options;
  state.last_step = settings.steps.value_or(state.last_step);
  if (state.last_step < options.first_step) {
    throw InputError("--steps: ", settings.restart, " is at step ", options.first_step, ", already past ",
                     state.last_step);
  }
  options.dt = settings.dt.value_or(options.dt);
  options.skin = settings.skin;
  if (!settings.precision.empty())
    options.precision = settings.precision == "mixed" ? PairPrecision::mixed : PairPrecision::full;
  if (settings.temperature && !options.thermostat) options.thermostat = Thermostat{.damping = 100 * options.dt};
  if (options.thermostat) {
    options.thermostat->temperature = settings.temperature.value_or(options.thermostat->temperature);
    options.thermostat->damping = settings.damping.value_or(options.thermostat->damping);
  } else if (settings.damping) {
    throw InputError("--damping needs --temperature");
  }
  return state;
}

}  // namespace keel::cli
