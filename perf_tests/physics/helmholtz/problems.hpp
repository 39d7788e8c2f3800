/// The meshes and vectors of the Helmholtz benchmarks: those of libCEED's and deal.II's programs in the manual.
#pragma once

#include <keel/physics/helmholtz/box_mesh.hpp>
#include <keel/physics/helmholtz/detail/vector_kernels.hpp>
#include <keel/physics/helmholtz/solver.hpp>
#include <support/timing.hpp>

namespace keel::helmholtz::bench {

inline constexpr std::int64_t large = is_gpu<Exec> ? 16'000'000 : 4'000'000;

inline Communicator world() { return Communicator(MPI_COMM_WORLD); }

/// The unit cube with about `dofs` unknowns and no boundary condition.
inline CellMesh cube(double dofs, int degree, int dim = 3) {
  const int n = int(std::lround((std::pow(dofs, 1.0 / dim) - 1) / degree));
  CellMesh mesh = box_mesh(Exec(), world(), {dim, {n, n, n}}, degree);
  mesh.fixed_dofs = {};
  return mesh;
}

/// Moves each vertex along the diagonal by 0.1 sin(pi x) sin(pi y) sin(pi z).
inline CellMesh deformed(CellMesh mesh) {
  const auto before = mesh.points;
  const int dim = mesh.dim;
  const Kokkos::View<double***, MemorySpace> after("points", mesh.cells(), 1 << dim, dim);
  Kokkos::parallel_for(
      "deform", mesh.cells(), KOKKOS_LAMBDA(int cell) {
        for (int v = 0; v < 1 << dim; ++v) {
          double bump = 0.1;
          for (int c = 0; c < dim; ++c) bump *= sin(M_PI * before(cell, v, c));
          for (int c = 0; c < dim; ++c) after(cell, v, c) = before(cell, v, c) + bump;
        }
      });
  mesh.points = after;
  return mesh;
}

struct Sine {
  KOKKOS_FUNCTION double operator()(double x, double y, double z) const { return sin(x + 2 * y + 3 * z); }
};

/// Times v = A u, zeroing included, with the coefficient that `set_coefficient(op)` gives. The energy u . A u is
/// checked against the one with a stored coefficient.
template <class Real, class SetCoefficient>
void time_operator(benchmark::State& state, const CellMesh& mesh, const SetCoefficient& set_coefficient,
                   Scatter scatter = Scatter::atomic) {
  const Exec exec;
  const Communicator comm = world();
  const auto u = at_nodes<Real>(exec, mesh, Sine{});
  const Kokkos::Timer timer;
  Operator<Real> op(exec, comm, mesh, {scatter});
  state.counters["set_up_s"] = timer.seconds();
  const auto v = op.loop().make_vector(exec, "v");
  const auto energy = [&] {
    op.apply(exec, u, v);
    return detail::dot(exec, comm, mesh.owned_dofs, u, v);
  };
  op.set_coefficient(exec, at_quadrature_points<Real>(exec, mesh, PeakedCoefficient{}));
  const double expected = energy();
  set_coefficient(op);
  if (!(std::abs(energy() / expected - 1) < std::sqrt(epsilon<Real>))) return state.SkipWithError("wrong energy");

  const auto dofs = double(global_sum(comm, std::int64_t(mesh.owned_dofs)));
  state.counters["GDoF/s"] = 1e-9 * dofs / perf::measure(state, [&] { op.apply(exec, u, v); }, 5);
  state.counters["MDoF"] = 1e-6 * dofs;
  state.counters["bytes/DoF"] = double(global_sum(comm, op.bytes())) / dofs + 2 * sizeof(Real);
  state.counters["energy"] = expected;
}

/// With the coefficient evaluated in the kernel. In a file of its own, which holds a kernel for each degree.
void time_functor(benchmark::State& state, const CellMesh& mesh, Scatter scatter = Scatter::atomic);

}  // namespace keel::helmholtz::bench
