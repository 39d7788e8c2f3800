#pragma once

#include <keel/parallel/global_merge.hpp>
#include <keel/physics/stress/stress_tensor.hpp>

namespace keel {

/// The stress of all ranks' atoms, with the same bits however they are shared out. Collective; allocates and waits.
/// In a time loop, keep a StressReduction and pass its sums to `global_merge`, or use a StressSaver.
template <int D, class Exec, class Virial, class Mass, class Velocity>
StressTensor<D> global_stress_tensor(const Exec& exec, const Communicator& comm, const Virial& virial, const Mass& mass,
                                     const Velocity& velocity, double volume) {
  const auto own = [&] { return StressReduction<D, Exec>(exec).sums(exec, virial, mass, velocity); };
  return global_merge(comm, comm.collectively(own)).tensor(volume);
}

}  // namespace keel
