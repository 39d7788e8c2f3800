#include <keel/physics/stress/dynamics_engine.hpp>

namespace keel {

std::unique_ptr<Dynamics> make_lennard_jones_dynamics(const Kokkos::DefaultExecutionSpace& exec, MPI_Comm comm,
                                                      const ParticleSystem& system,
                                                      const ForceField<LennardJones>& force_field,
                                                      const DynamicsOptions& options) {
  return make_dynamics(exec, comm, system, force_field, options);
}

}  // namespace keel
