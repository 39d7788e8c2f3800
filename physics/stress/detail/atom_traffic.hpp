#pragma once

#include <keel/parallel/particle_exchange.hpp>
#include <keel/physics/stress/detail/sites.hpp>

namespace keel::md {

struct alignas(16) Ghost {
  Vector3<double> position;
  /// The low bits of the id, which is enough to fix the order of sites.
  std::uint32_t id;
  int type;
};

/// Wraps atoms along the axes that migration does not.
struct WrapAtoms {
  Domain domain;
  Atom* atoms;

  KOKKOS_INLINE_FUNCTION void operator()(int i) const {
    atoms[i].position = domain.box.wrapped(atoms[i].position, domain.uncut_axes());
  }
};

/// The tiles that lie within `rims` times the rim of an atom.
struct TilesNear {
  Domain domain;
  const Atom* atoms;
  double rims;

  KOKKOS_INLINE_FUNCTION TileSteps operator()(int i) const {
    const Vector3<double> f = domain.box.fractional(atoms[i].position);
    TileSteps steps;
    KEEL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int tiles = domain.rank_grid[axis];
      if (tiles == 1 || atoms[i].type == departed) continue;
      steps.first[axis] = int(std::floor((f[axis] - rims * domain.rim[axis]) * tiles)) - domain.tile[axis];
      steps.last[axis] = int(std::floor((f[axis] + rims * domain.rim[axis]) * tiles)) - domain.tile[axis];
    }
    return steps;
  }
};

KOKKOS_INLINE_FUNCTION Vector3<double> as_seen(const SimulationBox& box, Vector3<double> position, Wraps wraps) {
  return position - box.along_edges(Vector3<int>{wraps.along[0], wraps.along[1], wraps.along[2]}.as<double>());
}

struct TakeLeaver {
  SimulationBox box;
  Atom* atoms;

  KOKKOS_INLINE_FUNCTION Atom operator()(int i, Wraps wraps) const {
    Atom atom = atoms[i];
    atom.position = as_seen(box, atom.position, wraps);
    atoms[i].type = departed;
    return atom;
  }
};

struct MakeGhost {
  SimulationBox box;
  const Atom* atoms;
  /// Where the atoms have moved since the ghosts were chosen, or null.
  const int* new_index;

  KOKKOS_INLINE_FUNCTION Ghost operator()(int i, Wraps wraps) const {
    const Atom& atom = atoms[new_index ? new_index[i] : i];
    return {as_seen(box, atom.position, wraps), std::uint32_t(atom.id), atom.type};
  }
};

struct StoreArrivals {
  Atom* arrivals;

  KOKKOS_INLINE_FUNCTION void operator()(int k, const Atom& atom) const { arrivals[k] = atom; }
  KOKKOS_INLINE_FUNCTION void operator()(int k, const Ghost& ghost) const {
    arrivals[k] = {ghost.position, {}, ghost.id, ghost.type};
  }
};

template <class Real>
struct WriteGhostSites {
  SiteWriter<Real> write;
  int first_ghost;

  KOKKOS_INLINE_FUNCTION void operator()(int k, const Ghost& ghost) const {
    write(first_ghost + k, ghost.position, ghost.type);
  }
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
    Kokkos::parallel_for("keel::Dynamics::wrap", index_range(exec, count), WrapAtoms{domain_, atoms.data()});
    const int arrivals = migration_.plan(exec, count, TilesNear{domain_, atoms.data(), 0});
    extend(exec, atoms, count, arrivals);
    migration_.exchange(exec, TakeLeaver{domain_.box, atoms.data()}, StoreArrivals{atoms.data() + count});
    return count + arrivals;
  }

  /// Chooses the ghosts for the steps to come, appends those that this rank sees, and returns their number.
  int gather_ghosts(const Exec& exec, Atoms& atoms, int count) {
    const int ghosts = ghosts_.plan(exec, count, TilesNear{domain_, atoms.data(), 1});
    extend(exec, atoms, count, ghosts);
    ghosts_.exchange(exec, MakeGhost{domain_.box, atoms.data(), nullptr}, StoreArrivals{atoms.data() + count});
    return ghosts;
  }

  /// Starts to send the ghosts' new positions. The atoms have been sorted since the ghosts were chosen.
  void send_ghosts(const Exec& exec, const Atom* atoms, const int* new_index) {
    ghosts_.start(exec, MakeGhost{domain_.box, atoms, new_index});
  }

  template <class Real>
  void receive_ghosts(const Exec& exec, int first_ghost, const SiteWriter<Real>& write) {
    ghosts_.finish(exec, WriteGhostSites<Real>{write, first_ghost});
  }

  void discard_ghosts() { ghosts_.discard(); }

 private:
  static RankCoordinates reach_in_tiles(const Domain& domain) {
    RankCoordinates reach{};
    for (int axis = 0; axis < 3; ++axis) {
      if (domain.rank_grid[axis] > 1) reach[axis] = int(domain.rim[axis] * domain.rank_grid[axis]) + 1;
    }
    return reach;
  }

  /// Makes room for `more` atoms after the first `count`.
  void extend(const Exec& exec, Atoms& atoms, int count, int more) const {
    comm_.collectively([&] {
      if (std::size_t(count) + more <= atoms.size()) return;
      Atoms larger;
      make_room(exec, larger, std::size_t(count) + more, "keel::Dynamics::atoms");
      const std::pair kept(0, count);
      Kokkos::deep_copy(exec, Kokkos::subview(larger, kept), Kokkos::subview(atoms, kept));
      fence(exec, "keel::Dynamics::atoms");
      atoms = larger;
    });
  }

  Communicator comm_;
  Domain domain_;
  ParticleExchange<Atom, Exec> migration_;
  ParticleExchange<Ghost, Exec> ghosts_;
};

}  // namespace keel::md
