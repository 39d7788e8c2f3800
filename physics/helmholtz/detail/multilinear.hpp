#pragma once

#include <keel/core/backend.hpp>

namespace keel::helmholtz::detail {

/// The value at `reference`, in [0, 1]^dim, of the multilinear function that is `at_corner(v)` at a cell's corners.
template <class AtCorner>
KOKKOS_FORCEINLINE_FUNCTION double multilinear(int dim, const double* reference, const AtCorner& at_corner) {
  const auto between = [&](int axis, double low, double high) { return low + reference[axis] * (high - low); };
  const auto along_z = [&](int v) { return dim == 2 ? at_corner(v) : between(2, at_corner(v), at_corner(v + 4)); };
  return between(0, between(1, along_z(0), along_z(2)), between(1, along_z(1), along_z(3)));
}

}  // namespace keel::helmholtz::detail
