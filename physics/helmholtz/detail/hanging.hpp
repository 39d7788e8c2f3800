/// Hanging nodes are resolved line by line: a line of nodes that lies in a hanging face or edge holds the parent's
/// values, and is interpolated to its own half of the parent's line. The axes may be taken in any order.
#pragma once

#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz::detail {

struct NodeIndex {
  int along[3];

  KOKKOS_FORCEINLINE_FUNCTION static NodeIndex of(int node, int n) { return {{node % n, node / n % n, node / n / n}}; }

  /// The first node of the line along `axis` that is at `low` and `high` on the other two axes.
  KOKKOS_FORCEINLINE_FUNCTION static NodeIndex of_line(int axis, int low, int high) {
    return {{axis == 0 ? 0 : low, axis == 0 ? low : axis == 1 ? 0 : high, axis == 2 ? 0 : high}};
  }
};

KOKKOS_FORCEINLINE_FUNCTION bool is_upper_half(HangingCode code, int axis) { return (code >> axis & 1) != 0; }

/// Whether the line along `axis` through `node` hangs.
KOKKOS_FORCEINLINE_FUNCTION bool line_hangs(HangingCode code, int dim, int degree, int axis, const NodeIndex& node) {
  int sides = 0;
  KEEL_UNROLL
  for (int other = 0; other < 3; ++other) {
    if (other != axis && other < dim && node.along[other] == (is_upper_half(code, other) ? degree : 0)) {
      sides |= 1 << other;
    }
  }
  return (code >> dim & sides) != 0 || (sides == (7 ^ 1 << axis) && (code >> (6 + axis) & 1) != 0);
}

/// Multiplies a line of `n` values, at most `Capacity`, by a half of `half_interval_values(n)` or by its transpose.
template <int Capacity, class Real>
KOKKOS_FORCEINLINE_FUNCTION void interpolate_to_half(Real* line, int stride, int n, bool upper, bool transposed,
                                                     const Real* matrix) {
  if (upper) matrix += n * n;
  const int row_step = transposed ? 1 : n, column_step = transposed ? n : 1;
  Real before[Capacity];
  for (int j = 0; j < n; ++j) before[j] = line[j * stride];
  for (int i = 0; i < n; ++i) {
    Real sum = 0;
    for (int j = 0; j < n; ++j) sum += matrix[i * row_step + j * column_step] * before[j];
    line[i * stride] = sum;
  }
}

/// Takes one cell's n^dim values, `spacing` apart, from the unknowns to its own nodes or, transposed, back.
template <class Real>
KOKKOS_FUNCTION void resolve_cell(Real* values, HangingCode code, int dim, int n, bool transposed, const Real* matrix,
                                  int spacing = 1) {
  for (int axis = 0, stride = spacing; code != 0 && axis < dim; ++axis, stride *= n) {
    // Only the lines in the faces at the parent's corner can hang.
    const int low = is_upper_half(code, axis == 0 ? 1 : 0) ? n - 1 : 0,
              high = dim == 3 && is_upper_half(code, axis == 2 ? 1 : 2) ? n - 1 : 0;
    for (int k = 0; k < (dim == 3 ? 2 * n : 1); ++k) {
      const NodeIndex node = NodeIndex::of_line(axis, k < n ? low : k - n, k < n ? k : high);
      if (k == n + low || !line_hangs(code, dim, n - 1, axis, node)) continue;
      interpolate_to_half<max_degree + 1>(values + spacing * (node.along[0] + n * (node.along[1] + n * node.along[2])),
                                          stride, n, is_upper_half(code, axis), transposed, matrix);
    }
  }
}

}  // namespace keel::helmholtz::detail
