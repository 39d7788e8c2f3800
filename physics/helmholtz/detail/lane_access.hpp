/// The way from the vectors to a node, or to the same node of the cells in the lanes of a pack, and back.
#pragma once

#include <keel/physics/helmholtz/detail/batch.hpp>
#include <keel/physics/helmholtz/detail/hanging.hpp>

namespace keel::helmholtz::detail {

/// What one node takes from u, and gives to v.
template <class Real>
struct NodeAccess {
  const Launch<Real>& launch;

  KOKKOS_FORCEINLINE_FUNCTION Real read_free(int dof) const { return dof >= 0 ? launch.u[dof] : 0; }

  KOKKOS_FORCEINLINE_FUNCTION Real read(int dof, int node) const {
    if (launch.probed_node >= 0) return node == launch.probed_node ? 1 : 0;
    return read_free(dof < 0 && dof != no_dof && launch.reads_fixed ? ~dof : dof);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(int dof, Real value) const {
    if (unsigned(dof) < unsigned(launch.first_shared)) launch.v[dof] = value;
    if (dof >= launch.first_shared) Kokkos::atomic_add(launch.v + dof, value);
  }
};

/// Whether the lanes have neighbouring unknowns, as `renumber` arranges for most nodes. They then move as one.
template <int Width>
KOKKOS_FORCEINLINE_FUNCTION bool is_run(const int* dofs) {
  using Dofs = Pack<int, Width>;
  return dofs[0] >= 0 && all(Dofs::load(dofs) == Dofs::generate([](int lane) { return lane; }) + dofs[0]);
}

/// A lane with a negative unknown gets zero.
template <class Real, int Width>
KOKKOS_FORCEINLINE_FUNCTION void read_lanes(const Real* vector, const int* dofs, Pack<Real, Width>& values) {
  if (Width > 1 && is_run<Width>(dofs)) {
    values = Pack<Real, Width>::load(vector + dofs[0]);
  } else {
    KEEL_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      reinterpret_cast<Real*>(&values)[lane] = dofs[lane] >= 0 ? vector[dofs[lane]] : 0;
  }
}

template <class Real, int Width>
KOKKOS_FORCEINLINE_FUNCTION void write_lanes(Real* vector, const int* dofs, const Pack<Real, Width>& values) {
  if (Width > 1 && is_run<Width>(dofs)) return values.store(vector + dofs[0]);
  for (int lane = 0; lane < Width; ++lane) {
    if (dofs[lane] >= 0) vector[dofs[lane]] = values[lane];
  }
}

/// `NodeAccess` for all nodes of the cells in a pack's lanes. The size is no constant, so that all kernels share this
/// code.
template <class Real, int Width>
struct LaneAccess {
  using Value = Pack<Real, Width>;
  static constexpr int cells = batch_cells<Real>(2, 1);

  [[gnu::noinline]] KOKKOS_FUNCTION static void gather(const Launch<Real> launch, const int* dofs, int nodes,
                                                       Value* field) {
    const NodeAccess<Real> access{launch};
    const bool is_plain = launch.probed_node < 0 && !launch.reads_fixed;
    for (int node = 0; node < nodes; ++node, dofs += cells) {
      Real* lanes = reinterpret_cast<Real*>(field + node);
      if (is_plain) {
        read_lanes(launch.u, dofs, field[node]);
      } else {
        for (int lane = 0; lane < Width; ++lane) lanes[lane] = access.read(dofs[lane], node);
      }
    }
  }

  [[gnu::noinline]] KOKKOS_FUNCTION static void scatter(const Launch<Real> launch, const int* dofs, int nodes,
                                                        const Value* field, bool is_contested) {
    Real* v = launch.v;
    const int first_shared = launch.first_shared;
    const bool is_plain = launch.probed_node < 0 && !is_contested;
    for (int node = 0; node < nodes; ++node, dofs += cells) {
      const Real* lanes = reinterpret_cast<const Real*>(field + node);
      if (!is_plain) {
        if (launch.probed_node >= 0 && node != launch.probed_node) continue;
        for (int lane = 0; lane < Width; ++lane) NodeAccess<Real>{launch}.write(dofs[lane], lanes[lane]);
      } else if (is_run<Width>(dofs) && (dofs[0] >= first_shared || dofs[Width - 1] < first_shared)) {
        (dofs[0] >= first_shared ? Value::load(v + dofs[0]) + field[node] : field[node]).store(v + dofs[0]);
      } else {
        KEEL_UNROLL
        for (int lane = 0; lane < Width; ++lane) {
          const int dof = dofs[lane];
          if (dof >= first_shared) {
            v[dof] += lanes[lane];
          } else if (dof >= 0) {
            v[dof] = lanes[lane];
          }
        }
      }
    }
  }
};

template <int Dim, int N, int Width, class Real>
[[gnu::noinline, gnu::flatten]] KOKKOS_FUNCTION void resolve_lane(Real* lane, HangingCode code, bool transposed,
                                                                  const Real* matrix) {
  resolve_cell(lane, code, Dim, N, transposed, matrix, Width);
}

}  // namespace keel::helmholtz::detail
