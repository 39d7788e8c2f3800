#include <keel/physics/stress/dynamics_engine.hpp>

namespace keel {

void check_dynamics_size(MPI_Comm comm, const SimulationBox& box, std::int64_t atoms, double longest_cutoff,
                         std::optional<double> skin) {
  const md::DynamicsPlan plan(Communicator(comm), box, atoms, longest_cutoff, skin,
                              is_gpu<Kokkos::DefaultExecutionSpace>);
}

std::unique_ptr<Dynamics> make_lennard_jones_dynamics(const Kokkos::DefaultExecutionSpace& exec, MPI_Comm comm,
                                                      const ParticleSystem& system,
                                                      const ForceField<LennardJones>& force_field,
                                                      const DynamicsOptions& options) {
  return make_dynamics(exec, comm, system, force_field, options);
}

}  // namespace keel
