/// What libCEED does at each quadrature point. It compiles this file again at run time.
#ifndef KEEL_LIBCEED_POINTS
#define KEEL_LIBCEED_POINTS

#include <ceed/types.h>

/// From the position, the Jacobian and the weight to c det(J) w, and the upper triangle of det(J) w J^-1 J^-T.
CEED_QFUNCTION(store_factors)(void*, const CeedInt count, const CeedScalar* const* in, CeedScalar* const* out) {
  for (CeedInt q = 0; q < count; ++q) {
    CeedScalar cofactor[3][3], volume = 0, radius_squared = 0;
    for (int k = 0; k < 9; ++k) {
      const CeedScalar *u = in[1] + (k / 3 + 1) % 3 * 3 * count + q, *v = in[1] + (k / 3 + 2) % 3 * 3 * count + q;
      const CeedInt first = (k + 1) % 3 * count, second = (k + 2) % 3 * count;
      cofactor[k / 3][k % 3] = u[first] * v[second] - u[second] * v[first];
    }
    for (int c = 0; c < 3; ++c) {
      volume += in[1][c * count + q] * cofactor[0][c];
      radius_squared += in[0][c * count + q] * in[0][c * count + q];
    }
    out[0][q] = in[2][q] * volume * 10 / (0.05 + 2 * radius_squared);
    for (int a = 0, entry = 0; a < 3; ++a) {
      for (int b = a; b < 3; ++b, ++entry) {
        CeedScalar product = 0;
        for (int c = 0; c < 3; ++c) product += cofactor[a][c] * cofactor[b][c];
        out[1][entry * count + q] = in[2][q] * product / volume;
      }
    }
  }
  return 0;
}

/// Inputs: the value, the gradient, and both outputs of `store_factors`.
CEED_QFUNCTION(on_deformed_cells)(void*, const CeedInt count, const CeedScalar* const* in, CeedScalar* const* out) {
  const int entry[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
  CeedPragmaSIMD for (CeedInt q = 0; q < count; ++q) {
    out[0][q] = in[2][q] * in[0][q];
    for (int a = 0; a < 3; ++a) {
      CeedScalar flux = 0;
      for (int b = 0; b < 3; ++b) flux += in[3][entry[a][b] * count + q] * in[1][b * count + q];
      out[1][a * count + q] = flux;
    }
  }
  return 0;
}

/// The last input is the weight instead, and the context is half a cell's side.
CEED_QFUNCTION(on_cubes)(void* half_side, const CeedInt count, const CeedScalar* const* in, CeedScalar* const* out) {
  const CeedScalar scale = *(const CeedScalar*)half_side;
  CeedPragmaSIMD for (CeedInt q = 0; q < count; ++q) {
    out[0][q] = in[2][q] * in[0][q];
    for (int a = 0; a < 3; ++a) out[1][a * count + q] = scale * in[3][q] * in[1][a * count + q];
  }
  return 0;
}

#endif
