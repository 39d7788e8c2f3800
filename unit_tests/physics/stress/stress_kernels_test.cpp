#include <keel/io/stress/lammps_data.hpp>
#include <keel/parallel/decomposition.hpp>
#include <keel/physics/stress/global_stress.hpp>
#include <keel/physics/stress/per_atom_stress.hpp>

#include "random_atoms.hpp"
#include "support/expect.hpp"
#include "support/reference.hpp"

namespace keel::testing {
namespace {

using DefaultExec = Kokkos::DefaultExecutionSpace;

template <class T, int D, class Layout>
void expect_plain_sums(int count) {
  SCOPED_TRACE(concat(D, "D, ", count, " atoms"));
  const RandomAtoms<T, D, Layout> atoms(count);
  const StressTensor<D> found = stress_tensor<D>(DefaultExec(), atoms.virial, atoms.mass, atoms.velocity, 4.0);
  const auto s = on_host(atoms.virial);
  const auto m = on_host(atoms.mass);
  const auto v = on_host(atoms.velocity);
  for (int c = 0; c < D * D; ++c) {
    const int a = c / D, b = c % D;
    long double virial = 0, kinetic = 0, size = 0;
    for (int i = 0; i < count; ++i) {
      const long double term = 1.0L * m(i) * v(i, a) * v(i, b);
      virial += s(i, a, b), kinetic -= term, size += std::abs(term) + std::abs(s(i, a, b));
    }
    EXPECT_NEAR(found.virial[a][b], double(virial / 4), double(1e-16 * size));
    EXPECT_NEAR(found.kinetic[a][b], double(kinetic / 4), double(1e-16 * size));
    EXPECT_EQ(found.total[a][b], found.virial[a][b] + found.kinetic[a][b]);
  }
}

TEST(StressTensor, MatchesPlainSums) {
  for (const int count : {0, 1, 2, 7, 1001, 70'003}) {
    expect_plain_sums<float, 3, Kokkos::LayoutLeft>(count);
    expect_plain_sums<float, 3, Kokkos::LayoutRight>(count);
  }
  expect_plain_sums<double, 1, Kokkos::LayoutLeft>(333);
  expect_plain_sums<double, 2, Kokkos::LayoutRight>(333);
  expect_plain_sums<float, 4, Kokkos::LayoutLeft>(333);
}

TEST(StressTensor, HasTheSameBitsHoweverAtomsAreShared) {
  const Communicator comm(MPI_COMM_WORLD);
  const RandomAtoms<float, 3> atoms(5003);
  const StressTensor<3> alone = stress_tensor<3>(DefaultExec(), atoms.virial, atoms.mass, atoms.velocity, 0.3);
  const auto [begin, end] = even_share(5003, comm.size(), comm.size() - 1 - comm.rank());
  const StressTensor<3> shared = atoms.with_range(
      begin, end, [&](const auto&... views) { return global_stress_tensor<3>(DefaultExec(), comm, views..., 0.3); });
  EXPECT_EQ(shared.virial, alone.virial);
  EXPECT_EQ(shared.kinetic, alone.kinetic);
}

TEST(StressTensor, RefusesViewsThatDisagree) {
  const RandomAtoms<float, 3> atoms(5), fewer(4);
  const RandomAtoms<float, 2> flat(5);
  EXPECT_TRUE(throws_with("4 masses, 5 virials",
                          [&] { stress_tensor<3>(DefaultExec(), atoms.virial, fewer.mass, atoms.velocity, 1); }));
  EXPECT_TRUE(throws_with("has 2x2 values",
                          [&] { stress_tensor<3>(DefaultExec(), flat.virial, atoms.mass, atoms.velocity, 1); }));
  EXPECT_TRUE(
      throws_with("volume", [&] { stress_tensor<3>(DefaultExec(), atoms.virial, atoms.mass, atoms.velocity, 0); }));
}

}  // namespace

/// The Kob-Andersen mixture as a host code would write it.
struct KobAndersenPair {
  Kokkos::View<Atom*> atoms;
  double side;

  KOKKOS_INLINE_FUNCTION PairForce<double, 3> operator()(std::int64_t i, std::int64_t j) const {
    const int kind = atoms(i).type + atoms(j).type;
    const double strength = Vector3<double>{1, 1.5, 0.5}[kind], sigma = Vector3<double>{1, 0.8, 0.88}[kind];
    Vector3<double> r = atoms(i).position - atoms(j).position;
    for (int axis = 0; axis < 3; ++axis) r[axis] -= side * std::rint(r[axis] / side);
    const double r2 = dot(r, r), s2 = sigma * sigma / r2, s6 = s2 * s2 * s2;
    const Vector3<double> f = (r2 < 6.25 * sigma * sigma ? 24 * strength * s6 * (2 * s6 - 1) / r2 : 0) * r;
    return {{r.x, r.y, r.z}, {f.x, f.y, f.z}};
  }
};

/// Every other atom, or with `is_half` every later one.
template <bool is_half>
struct EveryPair {
  std::int64_t size;

  std::int64_t atoms() const { return size; }
  KOKKOS_INLINE_FUNCTION int count(std::int64_t i) const { return int(is_half ? size - 1 - i : size - 1); }
  KOKKOS_INLINE_FUNCTION std::int64_t neighbour(std::int64_t i, int k) const { return (i + 1 + k) % size; }
};

TEST(PerAtomStress, HalfAndFullListsMatchLammps) {
  const DefaultExec exec;
  const CsvTable expected(test_file("physics/stress/data/ka_mixture.per_atom.csv"));
  ParticleSystem system = read_lammps_data(test_file("physics/stress/data/ka_mixture.data")).system;
  std::sort(system.atoms.begin(), system.atoms.end(), [](const Atom& a, const Atom& b) { return a.id < b.id; });
  const KobAndersenPair pair{copy_to_device(exec, "atoms", system.atoms), system.box.lengths.x};
  const auto listed = randomised(Kokkos::View<double**>("listed", 1000, 6), 1);
  const auto square = randomised(Kokkos::View<double***>("square", 1000, 3, 3), 1);
  per_atom_stress<3, ListKind::half>(exec, EveryPair<true>{1000}, pair, listed);
  per_atom_stress<3, ListKind::full>(exec, EveryPair<false>{1000}, pair, square);

  const Kokkos::View<double*> mass("mass", 1000);
  const Kokkos::View<double**> velocity("velocity", 1000, 3);
  const auto host_mass = on_host(mass);
  const auto host_velocity = on_host(velocity);
  for (int i = 0; i < 1000; ++i) {
    host_mass(i) = system.masses[system.atoms[i].type];
    for (int axis = 0; axis < 3; ++axis) host_velocity(i, axis) = system.atoms[i].velocity[axis];
  }
  Kokkos::deep_copy(mass, host_mass);
  Kokkos::deep_copy(velocity, host_velocity);
  const StressTensor<3> total = stress_tensor<3>(exec, listed, mass, velocity, system.box.volume());

  const auto from_half = on_host(listed);
  const auto from_full = on_host(square);
  for (int c = 0; c < 9; ++c) {
    const int a = c / 3, b = c % 3;
    const std::string name{"xyz"[std::min(a, b)], "xyz"[std::max(a, b)]};
    double kinetic = 0, virial = 0;
    for (int i = 0; i < 1000; ++i) {
      ASSERT_NEAR(from_half(i, symmetric_index<3>(a, b)), expected.number("svir_" + name, i), 1e-11);
      ASSERT_NEAR(from_full(i, a, b), expected.number("svir_" + name, i), 1e-11);
      kinetic += expected.number("skin_" + name, i), virial += expected.number("svir_" + name, i);
    }
    EXPECT_NEAR(total.kinetic[a][b], kinetic / system.box.volume(), 1e-11);
    EXPECT_NEAR(total.virial[a][b], virial / system.box.volume(), 1e-11);
  }
}

/// Springs along a line, on which atom i is at i^2.
struct LineSpring {
  KOKKOS_INLINE_FUNCTION PairForce<float, 1> operator()(std::int64_t i, std::int64_t j) const {
    return {{float(i * i - j * j)}, {float(j * j - i * i)}};
  }
};

TEST(PerAtomStress, GhostsGetTheirShareOnlyIfTheyHaveARow) {
  const DefaultExec exec;
  // Atoms 0 and 1 are listed; 2 is a ghost.
  const NeighbourRuns runs{copy_to_device(exec, "starts", std::vector{0, 1, 2}),
                           copy_to_device(exec, "indices", std::vector{1, 2})};
  const NeighbourTable table{copy_to_device(exec, "counts", std::vector{1, 1}),
                             Kokkos::View<int**>(runs.indices.data(), 2, 1)};
  const Kokkos::View<double**> with_ghost("stress", 3, 1), without("stress", 2, 1);
  per_atom_stress<1, ListKind::half>(exec, runs, LineSpring(), with_ghost);
  per_atom_stress<1, ListKind::half>(exec, table, LineSpring(), without);
  const auto values = [](const auto& view) {
    const auto host = on_host(view);
    return std::vector(host.data(), host.data() + host.size());
  };
  EXPECT_EQ(values(with_ghost), (std::vector{0.5, 5.0, 4.5}));
  EXPECT_EQ(values(without), (std::vector{0.5, 5.0}));
  EXPECT_TRUE(throws_with("has 1 rows", [&] {
    per_atom_stress<1, ListKind::half>(exec, runs, LineSpring(), Kokkos::View<double**>("short", 1, 1));
  }));
}

}  // namespace keel::testing
