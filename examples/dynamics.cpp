// A hundred steps of a Lennard-Jones melt, on any number of ranks.
#include <cstdio>
#include <keel/physics/stress/dynamics.hpp>

bool melt(MPI_Comm comm) {
  const Kokkos::DefaultExecutionSpace exec;
  const keel::ForceField<keel::LennardJones> field{{{0, 0, keel::LennardJones::parameters(1, 1), 2.5}}};
  const auto system =
      keel::fcc_lattice(keel::Communicator(comm), {.cells = 10, .density = 0.8442, .temperature = 1.44});
  const auto dynamics = keel::make_lennard_jones_dynamics(exec, comm, system, field, {.dt = 0.005});
  const std::vector<keel::Measurement> samples = dynamics->advance(100, std::vector<std::int64_t>{0, 50});

  const double before = samples[0].potential_energy / 4000, after = samples[1].potential_energy / 4000;
  std::printf("the potential energy of an atom rose from %.6f to %.3f\n", before, after);
  return std::abs(before + 6.7733681) < 1e-6 && after > before;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = melt(MPI_COMM_WORLD);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
