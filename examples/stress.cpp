/// The stress of a host code's own atoms: a ring of beads on springs, stretched a little more at every step.
#include <iostream>
#include <keel/io/stress/stress_reader.hpp>
#include <keel/io/stress/stress_saver.hpp>
#include <keel/physics/stress/per_atom_stress.hpp>

/// The host code's pair force: each bead is `spacing` from the next, on a spring of length 1.
struct Spring {
  double spacing;

  KOKKOS_INLINE_FUNCTION keel::PairForce<double, 1> operator()(std::int64_t /*i*/, std::int64_t /*j*/) const {
    return {.offset = {-spacing}, .force = {spacing - 1}};
  }
};

void run(MPI_Comm comm) {
  const Kokkos::DefaultExecutionSpace exec;
  const keel::Communicator ranks(comm);
  constexpr int beads = 1000;  // on each rank
  const Kokkos::View<double*> mass("mass", beads);
  const Kokkos::View<double**> velocity("velocity", beads, 1), virial("virial", beads, 1);
  const Kokkos::View<int*> counts("counts", beads);
  const Kokkos::View<int**> next("next", beads, 1);
  Kokkos::parallel_for("link", beads, KOKKOS_LAMBDA(int i) { mass(i) = counts(i) = 1, next(i, 0) = (i + 1) % beads; });

  {
    const auto every_4_steps = keel::SampleSchedule::linear(4, /*steps_per_block=*/20);
    keel::StressSaver<1> saver(exec, comm, {"ring.h5", every_4_steps, /*dt=*/0.01, keel::IfExists::replace});
    for (int step = 0; step <= 40; ++step) {
      if (!saver.is_due(step)) continue;
      const Spring spring{1 + 0.001 * step};
      keel::per_atom_stress<1, keel::ListKind::half>(exec, keel::NeighbourTable{counts, next}, spring, virial);
      saver.sample(exec, step, virial, mass, velocity, /*volume=*/spring.spacing * beads * ranks.size());
    }
    saver.finish(exec);
  }

  ranks.on_root([] {
    const keel::StressSeries series = keel::read_stress_file("ring.h5");
    std::cout << "tension at time " << series.times().back() << ": " << series.stress.back() << '\n';
    if (std::abs(series.stress.back() - 0.04) > 1e-12) throw keel::Error("the tension should be 0.04");
  });
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  run(MPI_COMM_WORLD);
  Kokkos::finalize();
  MPI_Finalize();
}
