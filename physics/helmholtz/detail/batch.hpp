/// Cells are worked on in batches, whose data lie side by side for neighbouring threads or lanes. Set-up and kernel
/// share the layouts described here.
#pragma once

#include <keel/core/pack.hpp>
#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz {

/// From the cheapest to the most general.
enum class CellKind : std::uint8_t { cartesian, affine, multilinear, curved };

template <class Real>
using Number = Pack<Real>;

namespace detail {

/// Cells in a batch. It does not depend on the width of packs, which in a user's kernel may differ from the library's.
template <class Real>
constexpr int batch_cells(int dim, int degree) {
  if (!is_gpu<Exec>) return 64 / int(sizeof(Real));
  constexpr int in_2d[] = {64, 64, 64, 32, 32, 32, 16, 16}, in_3d[] = {64, 32, 32, 12, 4, 5, 2, 2};
  return (dim == 2 ? in_2d : in_3d)[degree - 1];
}

/// Calls `work(i)` for each i below `Count`. A GPU must unroll this to keep arrays in registers; the host need not.
template <int Count, class Work>
KOKKOS_FORCEINLINE_FUNCTION void for_registers(const Work& work) {
  if constexpr (is_gpu<Exec>) {
    KEEL_UNROLL
    for (int i = 0; i < Count; ++i) work(i);
  } else {
    for (int i = 0; i < Count; ++i) work(i);
  }
}

/// The numbers stored for a cell, each as a row with one entry for each cell of the batch. Lengths, but not
/// positions, are in the loop's unit of length.
///   cartesian: the first vertex, the edge lengths, and the reciprocal of (volume x unit);
///   affine: the first vertex and the edges from it;
///   multilinear: the coefficients of the monomials 1, x, y, xy, z, ... of the map;
///   curved: as for an affine cell at each quadrature point, in the order of `point_slot`.
KOKKOS_FUNCTION constexpr int geometry_rows(CellKind kind, int dim, int degree) {
  if (kind == CellKind::cartesian) return 2 * dim + 1;
  if (kind == CellKind::multilinear) return dim << dim;
  return (dim + dim * dim) * (kind == CellKind::curved ? tensor_size(degree + 1, dim) : 1);
}

/// Data at quadrature points are stored as (batch, slot, cell), with the last axis running fastest within a slot
/// number: neighbouring threads work on neighbouring lines along x.
KOKKOS_FUNCTION constexpr int point_slot(int dim, int n, int x, int y, int z) {
  return dim == 3 ? (x * n + y) * n + z : x * n + y;
}

/// Unknowns are stored as (batch, node, cell). A fixed unknown i is stored as ~i, and a cell that only fills up a batch
/// has `no_dof`.
inline constexpr int no_dof = std::numeric_limits<int>::min();

/// Where a batch's unknowns lie in the vectors. Only the host uses this.
struct BatchReach {
  /// If the mesh is numbered by `renumber`, where those start that no earlier batch has: the cells' own, and the
  /// shared.
  int fresh_own, fresh_shared;
  /// Whether a batch of another team of the host adds to one of them too.
  bool is_contested;
};

/// One launch: a run of batches whose cells are of one kind.
template <class Real>
struct Launch {
  CellKind kind;
  int batches, batches_per_team;
  /// No earlier batch has a hanging node.
  int first_hanging_batch;
  /// The place of the first batch's first point in a `PointField`.
  std::int64_t first_point;
  const int* dofs;
  const BatchReach* reach;
  const HangingCode* hanging;
  const Real* geometry;

  /// The Gauss points, then `half_interval_values`.
  const Real* tables;
  /// The matrices whose transposes take the results at hanging nodes to their unknowns.
  const Real* hanging_weights;
  Real unit_length;

  const Real* u;
  Real* v;
  /// An unknown below this belongs to one cell, which stores its result without adding.
  int first_shared;
  /// These rows are copied from u to v.
  const int* identity_rows;
  int identity_count;

  /// Whether fixed unknowns have their values in u, and not zero.
  bool reads_fixed;
  /// If not negative, each cell takes the unit vector of this node, and adds up that node's result alone.
  int probed_node;
};

}  // namespace detail
}  // namespace keel::helmholtz
