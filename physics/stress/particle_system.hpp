#pragma once

#include <cstdint>
#include <keel/parallel/communicator.hpp>
#include <keel/physics/stress/simulation_box.hpp>
#include <vector>

namespace keel {

struct alignas(16) Atom {
  Vector3<double> position{};
  Vector3<double> velocity{};
  std::int64_t id = 0;
  /// From 0.
  int type = 0;
};

/// Atoms in a periodic box. All ranks hold the same box and masses; each atom is on one rank, no matter which.
struct ParticleSystem {
  SimulationBox box{};
  /// For each type.
  std::vector<double> masses{1.0};
  std::vector<Atom> atoms{};
};

/// The most atoms that a rank can hold, with their ghosts and periodic images.
inline constexpr std::int64_t most_atoms_on_a_rank = 200'000'000;

/// Throws an InputError that names the fault, such as a box without volume or an atom of a type without a mass.
void check_system(const ParticleSystem& system);

struct LatticeOptions {
  int dimensions = 3;
  /// Unit cells along each axis.
  std::int64_t cells = 1;
  double density = 1;
  double temperature = 0;
  std::uint64_t seed = 1;
};

struct LatticeShape {
  SimulationBox box;
  std::int64_t atoms = 0;
};

/// What `fcc_lattice` would make. Throws an InputError if that is too much for so many ranks.
LatticeShape fcc_shape(const LatticeOptions& options, int ranks);

/// This rank's share of a face-centred cubic lattice (in 2D, a centred square one) of atoms of mass 1. Velocities are
/// Gaussian, with no total momentum and exactly the temperature asked for. Collective.
ParticleSystem fcc_lattice(const Communicator& comm, const LatticeOptions& options);

/// D (N - 1), as the total momentum is conserved.
inline double degrees_of_freedom(int dimensions, std::int64_t atoms) { return double(dimensions) * double(atoms - 1); }

}  // namespace keel
