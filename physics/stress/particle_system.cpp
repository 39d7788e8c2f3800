#include <algorithm>
#include <keel/core/device.hpp>
#include <keel/parallel/decomposition.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/stress/particle_system.hpp>
#include <numbers>

namespace keel {
namespace {

bool is_finite_vector(Vector3<double> v) { return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z); }

/// Draw `index` of the SplitMix64 sequence, in (0, 1]. Any rank can make any atom's draws.
double uniform_draw(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed * 0xd1342543de82ef95 + (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return double(((z ^ z >> 31) >> 11) + 1) * 0x1p-53;
}

double gaussian_draw(std::uint64_t seed, std::uint64_t index) {
  return std::sqrt(-2 * std::log(uniform_draw(seed, 2 * index))) *
         std::cos(2 * std::numbers::pi * uniform_draw(seed, 2 * index + 1));
}

int atoms_in_unit_cell(int dimensions) { return dimensions == 3 ? 4 : 2; }

double lattice_spacing(const LatticeOptions& options) {
  return std::pow(atoms_in_unit_cell(options.dimensions) / options.density, 1.0 / options.dimensions);
}

void set_lattice_temperature(const Communicator& comm, ParticleSystem& system, std::int64_t total, double temperature) {
  Vector3<double> drift;
  for (const Atom& atom : system.atoms) drift = drift + atom.velocity;
  for (int axis = 0; axis < 3; ++axis) drift[axis] = global_sum(comm, drift[axis]) / double(total);
  double squares = 0;
  for (Atom& atom : system.atoms) {
    atom.velocity = atom.velocity - drift;
    squares += dot(atom.velocity, atom.velocity);
  }
  const double wanted = temperature * degrees_of_freedom(system.box.dimensions, total);
  const double scale = std::sqrt(wanted / global_sum(comm, squares));
  for (Atom& atom : system.atoms) atom.velocity = scale * atom.velocity;
}

}  // namespace

void check_system(const ParticleSystem& system) {
  const SimulationBox& box = system.box;
  const bool is_flat = box.dimensions == 2;
  if (!is_flat && box.dimensions != 3) throw InputError("a box has 2 or 3 dimensions, not ", box.dimensions);
  if (!(box.lengths.x > 0 && box.lengths.y > 0 && box.lengths.z > 0 && std::isnormal(box.volume())) ||
      !is_finite_vector(box.origin) || !is_finite_vector({box.xy, box.xz, box.yz})) {
    throw InputError("the box of ", box.lengths.x, " x ", box.lengths.y, " x ", box.lengths.z,
                     " needs finite, positive lengths and finite tilts");
  }
  if (is_flat && (box.xz != 0 || box.yz != 0)) throw InputError("a 2D box cannot have the tilts xz and yz");
  for (const double mass : system.masses) {
    if (!(mass > 0 && std::isnormal(mass))) throw InputError("a mass must be positive, not ", mass);
  }
  for (const Atom& atom : system.atoms) {
    if (atom.type < 0 || atom.type >= std::ssize(system.masses)) {
      throw InputError("atom ", atom.id, " has type ", atom.type, ", counted from 0, but there are ",
                       system.masses.size(), " masses");
    }
    if (!is_finite_vector(atom.position) || !is_finite_vector(atom.velocity)) {
      throw InputError("the position or velocity of atom ", atom.id, " is not finite");
    }
    if (const Vector3<double> f = box.fractional(atom.position); !(dot(f, f) < 1e18)) {
      throw InputError("atom ", atom.id, " is more than a billion box lengths away from the box");
    }
    if (is_flat && (atom.position.z != 0 || atom.velocity.z != 0)) {
      throw InputError("atom ", atom.id, " has a position or velocity along z, but the box is 2D");
    }
  }
}

LatticeShape fcc_shape(const LatticeOptions& options, int ranks) {
  const int dimensions = options.dimensions;
  const std::int64_t cells = options.cells;
  if ((dimensions != 2 && dimensions != 3) || cells < 1 || !(options.density > 0) || !(options.temperature >= 0)) {
    throw InputError("keel::fcc_lattice: ", dimensions, "D, ", cells, " cells, density ", options.density,
                     " and temperature ", options.temperature, " make no lattice");
  }
  const double atoms = atoms_in_unit_cell(dimensions) * std::pow(double(cells), dimensions);
  if (atoms / ranks > most_atoms_on_a_rank) {
    throw InputError("a lattice of ", cells, " cells a side has ", atoms, " atoms; a rank holds ", most_atoms_on_a_rank,
                     " at most");
  }
  const double side = lattice_spacing(options) * double(cells);
  const SimulationBox box{.dimensions = dimensions, .lengths = {side, side, dimensions == 3 ? side : 1}};
  check_system({box});
  return {box, std::llround(atoms)};
}

ParticleSystem fcc_lattice(const Communicator& comm, const LatticeOptions& options) {
  const auto [box, atoms] = comm.collectively([&] {
    const LatticeShape shape = fcc_shape(options, comm.size());
    require_memory<Kokkos::HostSpace>(double(shape.atoms) / comm.size() * sizeof(Atom),
                                      concat("a lattice of ", shape.atoms, " atoms"));
    return shape;
  });
  const int dimensions = options.dimensions, basis = atoms_in_unit_cell(dimensions);
  const std::int64_t cells = options.cells;
  const double spacing = lattice_spacing(options);
  ParticleSystem system{box};
  const Vector3<double> offsets[] = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}};
  const auto [begin, end] = even_share(atoms, comm.size(), comm.rank());
  system.atoms.reserve(end - begin);
  for (std::int64_t index = begin; index < end; ++index) {
    const std::int64_t cell = index / basis;
    const Vector3<std::int64_t> corner{cell % cells, cell / cells % cells, cell / cells / cells};
    Atom atom{.position = spacing * (corner.as<double>() + offsets[index % basis]), .id = index + 1};
    for (int axis = 0; axis < dimensions; ++axis) atom.velocity[axis] = gaussian_draw(options.seed, 3 * index + axis);
    system.atoms.push_back(atom);
  }
  set_lattice_temperature(comm, system, atoms, options.temperature);
  return system;
}

}  // namespace keel
