#pragma once

#include <keel/core/backend.hpp>

namespace keel::helmholtz::detail {

/// The value at `reference`, in [0, 1]^dim, of the multilinear function with 2^dim values at a cell's corners.
KOKKOS_FORCEINLINE_FUNCTION double multilinear(int dim, const double* reference, const double* corners) {
  const auto between = [&](int axis, double low, double high) { return low + reference[axis] * (high - low); };
  const auto along_z = [&](int v) { return dim == 2 ? corners[v] : between(2, corners[v], corners[v + 4]); };
  return between(0, between(1, along_z(0), along_z(2)), between(1, along_z(1), along_z(3)));
}

}  // namespace keel::helmholtz::detail
