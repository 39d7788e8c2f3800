#include <keel/physics/stress/dynamics.hpp>
#include <keel/physics/stress/global_stress.hpp>
#include <keel/physics/stress/per_atom_stress.hpp>

#include "watch.hpp"

namespace keel::rules {
namespace {

struct UnitPair {
  KOKKOS_FUNCTION PairForce<double, 3> operator()(std::int64_t /*i*/, std::int64_t /*j*/) const {
    return {{1, 0, 0}, {1, 0, 0}};
  }
};

TEST(Rules, Stress) {
  embedded([](const Exec& exec, const Communicator& comm) {
    constexpr int atoms = 3000;
    const Kokkos::View<double**> virial("virial", atoms, 6), velocity("velocity", atoms, 3);
    const Kokkos::View<double*> mass("mass", atoms);
    const Kokkos::View<StressSums<3>> sums("sums");
    const NeighbourTable list{Kokkos::View<int*>("counts", atoms), Kokkos::View<int**>("indices", atoms, 1)};
    Kokkos::deep_copy(list.counts, 1);
    auto reduction = watched(exec, Phase::set_up, [&] { return StressReduction<3>(exec); });
    watched(exec, Phase::step_without_waiting, [&] {
      per_atom_stress<3, ListKind::half>(exec, list, UnitPair{}, virial);
      reduction.sum_into(exec, virial, mass, velocity, sums.data());
    });
    const auto stress =
        watched(exec, Phase::set_up, [&] { return global_stress_tensor<3>(exec, comm, virial, mass, velocity, 1); });
    EXPECT_EQ(stress.total[0][0], -atoms * comm.size());
  });
}

TEST(Rules, Dynamics) {
  embedded([](const Exec& exec, const Communicator& comm) {
    const ParticleSystem lattice = fcc_lattice(comm, {.cells = 6, .density = 0.8442, .temperature = 1.44});
    const ForceField<LennardJones> forces{{{0, 0, LennardJones::parameters(1, 1), 2.5}}};
    const auto dynamics =
        watched(exec, Phase::set_up, [&] { return make_lennard_jones_dynamics(exec, comm.mpi(), lattice, forces); });
    // Lists and buffers may grow while the lattice melts.
    watched(exec, Phase::set_up, [&] { dynamics->advance(100, std::array<std::int64_t, 2>{0, 50}); });
    const std::int64_t builds = dynamics->list_builds();
    watched(exec, Phase::step, [&] { dynamics->advance(40, std::array<std::int64_t, 2>{100, 120}); });
    watched(exec, Phase::step, [&] { dynamics->measure(); });
    watched(exec, Phase::set_up, [&] { return std::pair(dynamics->system(), dynamics->atom_forces()); });
    EXPECT_GT(dynamics->list_builds(), builds);
    EXPECT_EQ(dynamics->atom_count(), 4 * 6 * 6 * 6);
  });
}

}  // namespace
}  // namespace keel::rules
