/// A cell's map along one line of quadrature points in x, rebuilt from the rows that `geometry_rows` describes.
#pragma once

#include <keel/core/reciprocal.hpp>
#include <keel/physics/helmholtz/detail/batch.hpp>

namespace keel::helmholtz::detail {

template <class Real, int Dim>
struct Frame {
  Number<Real> position[Dim];
  Number<Real> tangent[Dim][Dim];
};

/// The cofactors of the Jacobian, and its determinant times the unit of length: their ratio is the true inverse.
template <class Real, int Dim>
struct Metric {
  Number<Real> normal[Dim][Dim];
  Number<Real> volume, inverse_volume;

  KOKKOS_FORCEINLINE_FUNCTION Metric(const Frame<Real, Dim>& frame, Real unit_length) {
    const auto& t = frame.tangent;
    KEEL_UNROLL
    for (int a = 0; a < Dim; ++a) {
      KEEL_UNROLL
      for (int c = 0; c < Dim; ++c) {
        if constexpr (Dim == 2) {
          normal[a][c] = a == c ? t[1 - a][1 - c] : -t[1 - a][1 - c];
        } else {
          const int b = (a + 1) % 3, e = (a + 2) % 3, d = (c + 1) % 3, f = (c + 2) % 3;
          normal[a][c] = t[b][d] * t[e][f] - t[b][f] * t[e][d];
        }
      }
    }
    volume = (unit_length * t[0][0]) * normal[0][0];
    KEEL_UNROLL
    for (int c = 1; c < Dim; ++c) volume += (unit_length * t[0][c]) * normal[0][c];
    inverse_volume = reciprocal(volume);
  }
};

/// One thread's view of the geometry of a batch.
template <class Real, int Cells>
struct GeometryRows {
  const Real* first;

  KOKKOS_FORCEINLINE_FUNCTION Number<Real> operator[](int row) const { return Number<Real>::load(first + row * Cells); }
};

/// The frame stored from `row` on, as for an affine cell.
template <int Dim, class Real, int Cells>
KOKKOS_FORCEINLINE_FUNCTION Frame<Real, Dim> stored_frame(GeometryRows<Real, Cells> rows, int row) {
  Frame<Real, Dim> frame;
  KEEL_UNROLL
  for (int c = 0; c < Dim; ++c) {
    frame.position[c] = rows[row + c];
    KEEL_UNROLL
    for (int a = 0; a < Dim; ++a) frame.tangent[a][c] = rows[row + (a + 1) * Dim + c];
  }
  return frame;
}

template <int Dim, class Real, int Cells>
KOKKOS_FORCEINLINE_FUNCTION Frame<Real, Dim> cartesian_frame(GeometryRows<Real, Cells> rows) {
  Frame<Real, Dim> frame{};
  KEEL_UNROLL
  for (int c = 0; c < Dim; ++c) {
    frame.position[c] = rows[c];
    frame.tangent[c][c] = rows[Dim + c];
  }
  return frame;
}

/// What the lines of a Cartesian cell share.
template <class Real, int Dim>
struct CartesianCell {
  Number<Real> corner[Dim], length[Dim], volume;
  /// The factor of the second derivative along each axis.
  Number<Real> conductance[Dim];

  template <int Cells>
  KOKKOS_FORCEINLINE_FUNCTION CartesianCell(GeometryRows<Real, Cells> rows, Real unit_length) {
    KEEL_UNROLL
    for (int a = 0; a < Dim; ++a) {
      corner[a] = rows[a];
      length[a] = unit_length * rows[Dim + a];
      volume = a == 0 ? length[0] : volume * rows[Dim + a];
      Number<Real> area = rows[Dim + (a + 1) % Dim];
      if constexpr (Dim == 3) area *= rows[Dim + (a + 2) % Dim];
      conductance[a] = area * rows[2 * Dim] * area;
    }
  }
};

/// Along a line in x, the position and the tangents of a multilinear cell are linear.
template <class Real, int Dim>
struct LinearFrame {
  Frame<Real, Dim> start;
  /// How the tangents in y and z change.
  Number<Real> twist[Dim][Dim];

  /// The line of an affine cell whose frame at the first vertex is `corner`. `across` holds the line's y and z.
  KOKKOS_FORCEINLINE_FUNCTION LinearFrame(const Frame<Real, Dim>& corner, const Real (&across)[Dim], Real unit_length)
      : start(corner), twist{} {
    KEEL_UNROLL
    for (int a = 1; a < Dim; ++a) {
      KEEL_UNROLL
      for (int c = 0; c < Dim; ++c) start.position[c] += (unit_length * across[a]) * corner.tangent[a][c];
    }
  }

  template <int Cells>
  KOKKOS_FORCEINLINE_FUNCTION LinearFrame(GeometryRows<Real, Cells> rows, const Real (&across)[Dim], Real unit_length) {
    const Real y = across[1];
    KEEL_UNROLL
    for (int c = 0; c < Dim; ++c) {
      const auto monomial = [&](int powers) { return rows[powers * Dim + c]; };
      start.position[c] = monomial(0) + (unit_length * y) * monomial(2);
      start.tangent[0][c] = monomial(1) + y * monomial(3);
      start.tangent[1][c] = monomial(2);
      twist[1][c] = monomial(3);
      if constexpr (Dim == 3) {
        const Real z = across[2];
        start.tangent[2][c] = monomial(4) + y * monomial(6);
        twist[2][c] = monomial(5) + y * monomial(7);
        start.position[c] += (unit_length * z) * start.tangent[2][c];
        start.tangent[0][c] += z * twist[2][c];
        start.tangent[1][c] += z * monomial(6);
        twist[1][c] += z * monomial(7);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Frame<Real, Dim> at(Real x, Real unit_length) const {
    Frame<Real, Dim> frame = start;
    KEEL_UNROLL
    for (int c = 0; c < Dim; ++c) {
      frame.position[c] += x * (unit_length * start.tangent[0][c]);
      KEEL_UNROLL
      for (int a = 1; a < Dim; ++a) frame.tangent[a][c] += x * twist[a][c];
    }
    return frame;
  }
};

}  // namespace keel::helmholtz::detail
