/// Cells are worked on in batches: one team on a GPU, one SIMD register wide on the host. Set-up and kernel share
/// the layouts described here.
#pragma once

#include <keel/core/pack.hpp>
#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz {

/// From the cheapest to the most general.
enum class CellKind : std::uint8_t { cartesian, affine, multilinear, curved };

template <class Real>
using Number = Pack<Real>;

namespace detail {

/// Whether a team's threads each take one line of a cell. Otherwise a thread takes whole cells: one in each lane of
/// its packs, which on a GPU is one that fits its registers.
KOKKOS_FUNCTION constexpr bool threads_share_cells(int dim, int degree) {
  return is_gpu<Exec> && tensor_size(degree + 1, dim) > 27;
}

/// Cells in a batch. Where threads share them, a power of two that gives a team of 128 to 256 lines.
template <class Real>
KOKKOS_FUNCTION constexpr int batch_cells(int dim, int degree) {
  if (!is_gpu<Exec>) return Number<Real>::width;
  if (!threads_share_cells(dim, degree)) return 64;
  int cells = 1;
  while (cells * tensor_size(degree + 1, dim - 1) < 128) cells *= 2;
  return cells;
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

/// A batch's unknowns are stored in layers along the last axis, each of `columns` nodes of each of its `cells`.
/// Neighbouring threads or lanes find theirs side by side.
KOKKOS_FUNCTION constexpr int place_in_layer(bool is_shared, int cells, int columns, int cell, int column) {
  return is_shared ? cell * columns + column : column * cells + cell;
}

/// A fixed unknown i is stored as ~i, and a cell that only fills up a batch has `no_dof`.
inline constexpr int no_dof = std::numeric_limits<int>::min();

/// One launch: a run of batches whose cells are of one kind.
template <class Real>
struct Launch {
  CellKind kind;
  int batches;
  /// Cells with hanging nodes come last.
  int first_hanging_batch;
  /// The place of the first batch's first point in a `PointField`.
  std::int64_t first_point;
  const int* dofs;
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
  bool is_atomic;
  /// Further teams copy these rows from u to v.
  const int* identity_rows;
  int identity_count;

  /// Whether fixed unknowns have their values in u, and not zero.
  bool reads_fixed;
  /// If not negative, each cell takes the unit vector of this node, and adds up that node's result alone.
  int probed_node;
};

}  // namespace detail
}  // namespace keel::helmholtz
