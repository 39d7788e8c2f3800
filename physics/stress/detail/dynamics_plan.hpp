#pragma once

#include <keel/core/device.hpp>
#include <keel/physics/stress/detail/domain.hpp>

namespace keel::md {

/// The choices that set the speed and nothing else.
struct DynamicsPlan {
  Decomposition tiles;
  Domain domain;
  double skin = 0, expected_neighbours = 0;
  /// The threads that share an atom: enough to fill a GPU with few atoms.
  int lanes = 1;

  /// Throws on all ranks if one has no memory for its share of the `atoms`. Collective.
  DynamicsPlan(const Communicator& comm, const SimulationBox& box, std::int64_t atoms, double cutoff,
               std::optional<double> chosen_skin, bool on_gpu, double crowding = 1);
};

}  // namespace keel::md
