#pragma once

#include <keel/io/hdf5.hpp>
#include <keel/physics/stress/dynamics.hpp>

namespace keel {

/// All that a Lennard-Jones run needs to start, or to go on from `options.first_step`.
struct MdCheckpoint {
  ParticleSystem system;
  ForceField<LennardJones> force_field;
  /// The skin and the staging are not saved.
  DynamicsOptions options;
  /// The step that the run is meant to reach.
  std::int64_t last_step = 0;
};

/// Writes beside `path` and then renames, so that the file there is always whole. Collective.
void write_md_checkpoint(const Communicator& comm, const std::filesystem::path& path, const MdCheckpoint& checkpoint,
                         IfExists if_exists = IfExists::refuse, const std::string& provenance = "");

/// Each rank gets a share of the atoms, however many ranks wrote them. Collective.
MdCheckpoint read_md_checkpoint(const Communicator& comm, const std::filesystem::path& path);

}  // namespace keel
