#pragma once

#include <keel/parallel/particle_exchange.hpp>
#include <keel/physics/stress/detail/site_sort.hpp>

namespace keel::md {

struct alignas(16) Ghost {
  Vector3<double> position;
  /// The low bits of the id, which is enough to fix the order of sites.
  std::uint32_t id;
  int type;
};

/// What passes between ranks: atoms that have crossed into another tile, and ghosts of those near one.
template <class Exec>
class AtomTraffic {
 public:
  using Atoms = DeviceArray<Atom, Exec>;

  AtomTraffic(const Exec& exec, const Decomposition& tiles, const Domain& domain, Staging staging)
      : comm_(tiles.comm()),
        domain_(domain),
        migration_(exec, tiles, reach_in_tiles(domain), staging),
        ghosts_(exec, tiles, reach_in_tiles(domain), staging) {}

  /// Marks the atoms that leave as departed, and appends those that arrive. Returns the new length of `atoms`.
  int migrate(const Exec& exec, Atoms& atoms, int count) {
    const Domain domain = domain_;
    Atom* data = atoms.data();
    Kokkos::parallel_for(
        "keel::Dynamics::wrap", index_range(exec, count),
        KOKKOS_LAMBDA(int i) { data[i].position = domain.box.wrapped(data[i].position, domain.uncut_axes()); });
    const int arrivals =
        migration_.plan(exec, count, KOKKOS_LAMBDA(int i) { return tiles_near(domain, data[i].position, 0); });
    data = extend(exec, atoms, count, arrivals);
    migration_.exchange(
        exec,
        KOKKOS_LAMBDA(int i, Wraps wraps) {
          Atom atom = data[i];
          atom.position = as_seen(domain.box, atom.position, wraps);
          data[i].type = departed;
          return atom;
        },
        KOKKOS_LAMBDA(int k, const Atom& atom) { data[count + k] = atom; });
    return count + arrivals;
  }

  /// Chooses the ghosts for the steps to come, appends those that this rank sees, and returns their number.
  int gather_ghosts(const Exec& exec, Atoms& atoms, int count) {
    const Domain domain = domain_;
    Atom* data = atoms.data();
    const int ghosts = ghosts_.plan(
        exec, count, KOKKOS_LAMBDA(int i) {
          return data[i].type == departed ? TileSteps{} : tiles_near(domain, data[i].position, 1);
        });
    data = extend(exec, atoms, count, ghosts);
    ghosts_.exchange(
        exec, KOKKOS_LAMBDA(int i, Wraps wraps) { return ghost_of(domain.box, data[i], wraps); },
        KOKKOS_LAMBDA(int k, const Ghost& ghost) { data[count + k] = {ghost.position, {}, ghost.id, ghost.type}; });
    return ghosts;
  }

  /// Passes the ghosts' new positions to `write(index, position, type)`. The atoms have been sorted since they were
  /// chosen.
  template <class Write>
  void update_ghosts(const Exec& exec, const Atom* atoms, const int* new_index, int first_ghost, const Write& write) {
    const SimulationBox box = domain_.box;
    ghosts_.exchange(
        exec, KOKKOS_LAMBDA(int i, Wraps wraps) { return ghost_of(box, atoms[new_index[i]], wraps); },
        KOKKOS_LAMBDA(int k, const Ghost& ghost) { write(first_ghost + k, ghost.position, ghost.type); });
  }

 private:
  static RankCoordinates reach_in_tiles(const Domain& domain) {
    RankCoordinates reach{};
    for (int axis = 0; axis < 3; ++axis) {
      if (domain.rank_grid[axis] > 1) reach[axis] = int(domain.rim[axis] * domain.rank_grid[axis]) + 1;
    }
    return reach;
  }

  /// The tiles that lie within `rims` times the rim of a position.
  KOKKOS_INLINE_FUNCTION static TileSteps tiles_near(const Domain& domain, Vector3<double> position, double rims) {
    const Vector3<double> f = domain.box.fractional(position);
    TileSteps steps;
    KEEL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int tiles = domain.rank_grid[axis];
      if (tiles == 1) continue;
      steps.first[axis] = int(std::floor((f[axis] - rims * domain.rim[axis]) * tiles)) - domain.tile[axis];
      steps.last[axis] = int(std::floor((f[axis] + rims * domain.rim[axis]) * tiles)) - domain.tile[axis];
    }
    return steps;
  }

  KOKKOS_INLINE_FUNCTION static Vector3<double> as_seen(const SimulationBox& box, Vector3<double> position,
                                                        Wraps wraps) {
    return position - box.along_edges(Vector3<int>{wraps.along[0], wraps.along[1], wraps.along[2]}.as<double>());
  }

  KOKKOS_INLINE_FUNCTION static Ghost ghost_of(const SimulationBox& box, const Atom& atom, Wraps wraps) {
    return {as_seen(box, atom.position, wraps), std::uint32_t(atom.id), atom.type};
  }

  /// Makes room for `more` atoms after the first `count`.
  Atom* extend(const Exec& exec, Atoms& atoms, int count, int more) const {
    comm_.collectively([&] {
      if (std::size_t(count) + more <= atoms.size()) return;
      Atoms larger;
      make_room(exec, larger, std::size_t(count) + more, "keel::Dynamics::atoms");
      const std::pair kept(0, count);
      Kokkos::deep_copy(exec, Kokkos::subview(larger, kept), Kokkos::subview(atoms, kept));
      fence(exec, "keel::Dynamics::atoms");
      atoms = larger;
    });
    return atoms.data();
  }

  Communicator comm_;
  Domain domain_;
  ParticleExchange<Atom, Exec> migration_;
  ParticleExchange<Ghost, Exec> ghosts_;
};

}  // namespace keel::md
