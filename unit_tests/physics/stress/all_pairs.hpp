/// The slow and obvious way to the energy and virial, over all pairs and periodic images.
#pragma once

#include <gtest/gtest.h>

#include <keel/physics/stress/dynamics.hpp>

namespace keel::testing {

/// Every rank's items, on every rank, in the order of their ids.
template <class Item>
std::vector<Item> gathered_by_id(const std::vector<Item>& own) {
  const Communicator comm(MPI_COMM_WORLD);
  std::vector<Item> all;
  for (int rank = 0; rank < comm.size(); ++rank) {
    std::vector<Item> part = own;
    comm.broadcast(part, rank);
    all.insert(all.end(), part.begin(), part.end());
  }
  std::sort(all.begin(), all.end(), [](const Item& a, const Item& b) { return a.id < b.id; });
  return all;
}

/// `pair(type, type, distance)` gives the energy and the force. Atoms lie in the box; `reach` bounds the cutoffs.
template <class Pair>
Measurement sum_over_all_pairs(ParticleSystem system, double reach, const Pair& pair) {
  system.atoms = gathered_by_id(system.atoms);
  const SimulationBox& box = system.box;
  std::vector<Vector3<double>> shifts;
  Vector3<int> most;
  for (int axis = 0; axis < box.dimensions; ++axis) most[axis] = int(reach / box.widths()[axis]) + 1;
  for (int a = -most.x; a <= most.x; ++a) {
    for (int b = -most.y; b <= most.y; ++b) {
      for (int c = -most.z; c <= most.z; ++c) shifts.push_back(box.along_edges(Vector3<int>{a, b, c}.as<double>()));
    }
  }
  Measurement sums;
  for (const Atom& i : system.atoms) {
    for (const Atom& j : system.atoms) {
      for (const Vector3<double>& shift : shifts) {
        const Vector3<double> r = i.position - j.position - shift;
        if (dot(r, r) == 0 || dot(r, r) > reach * reach) continue;
        const double distance = std::sqrt(dot(r, r));
        const auto [energy, force] = pair(i.type, j.type, distance);
        sums.potential_energy += energy / 2;
        const double products[] = {r.x * r.x, r.y * r.y, r.z * r.z, r.x * r.y, r.x * r.z, r.y * r.z};
        for (int c = 0; c < 6; ++c) sums.virial_pressure[c] += products[c] * force / distance / 2 / box.volume();
      }
    }
  }
  return sums;
}

inline void expect_near(const SixComponents& found, const SixComponents& expected, double tolerance) {
  for (int c = 0; c < 6; ++c) EXPECT_NEAR(found[c], expected[c], tolerance) << "component " << c;
}

}  // namespace keel::testing
