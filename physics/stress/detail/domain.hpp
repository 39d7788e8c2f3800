/// The host's part in setting up dynamics: which rank has which region and atoms.
#pragma once

#include <keel/parallel/decomposition.hpp>
#include <keel/physics/stress/dynamics.hpp>

namespace keel::md {

/// A rank's part of the box, and the rim around it in which it needs to see other atoms.
struct Domain {
  SimulationBox box;
  /// The longest cutoff, the skin, and an allowance for searching in float.
  double reach = 0;
  /// `reach` in fractional coordinates; 0 along z in 2D.
  Vector3<double> rim;
  Vector3<int> rank_grid, tile;
  /// See `find_crowding`.
  double crowding = 1;

  /// 1 along the axes that no cut crosses, where a rank sees images of its own atoms, and otherwise 0.
  KOKKOS_INLINE_FUNCTION Vector3<double> uncut_axes() const {
    return {double(rank_grid.x == 1), double(rank_grid.y == 1), double(rank_grid.z == 1)};
  }

  /// The most images of an atom, itself included, that lie in the region with its rim.
  int most_images() const;

  /// The share of the box that the region with its rim covers.
  double share_with_rim() const;
};

/// One tile for each rank, all of the same shape. Collective.
Decomposition split_box(const Communicator& comm, const SimulationBox& box);

Domain make_domain(const Decomposition& tiles, const SimulationBox& box, double list_radius);

/// How many times the box's mean density an atom has around it: 1 for a bulk fluid, and more for a film or a drop in
/// empty space. It does not depend on which rank holds which atom. Collective.
double find_crowding(const Communicator& comm, const ParticleSystem& system, double cutoff);

/// Wraps atoms into the box and sends each to the rank whose tile holds it. Collective.
std::vector<Atom> send_to_owners(const Decomposition& tiles, const ParticleSystem& system);

void check_dynamics_options(const DynamicsOptions& options);

}  // namespace keel::md
