/// How a View holds one D x D tensor for each atom: in full, as (atoms, D, D), or, if symmetric, as
/// (atoms, D (D + 1) / 2) with the diagonal first and then the rows above it: xx, yy, zz, xy, xz, yz.
#pragma once

#include <keel/core/backend.hpp>
#include <keel/core/error.hpp>

namespace keel {

template <int D>
inline constexpr int symmetric_count = D * (D + 1) / 2;

/// The place of component (a, b) in the list of a symmetric tensor.
template <int D>
KOKKOS_FORCEINLINE_FUNCTION constexpr int symmetric_index(int a, int b) {
  const int row = a < b ? a : b, column = a < b ? b : a;
  return a == b ? a : D + row * (2 * D - row - 1) / 2 + column - row - 1;
}

namespace detail {

template <int D, class Tensors>
struct TensorLayout {
  static_assert(D >= 1 && D <= 4, "keel: a stress tensor has 1 to 4 dimensions");
  static_assert(int(Tensors::rank) == 2 || int(Tensors::rank) == 3,
                "keel: per-atom stress is a View of (atoms, D, D) or (atoms, D (D + 1) / 2)");

  static constexpr bool is_symmetric = int(Tensors::rank) == 2;
  static constexpr int count = is_symmetric ? symmetric_count<D> : D * D;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int index(int a, int b) {
    return is_symmetric ? symmetric_index<D>(a, b) : a * D + b;
  }

  static void check(const Tensors& tensors, const char* call) {
    if (tensors.extent(1) == (is_symmetric ? count : D) && tensors.extent(2) == (is_symmetric ? 1 : D)) return;
    throw InputError(call, ": \"", tensors.label(), "\" has ", tensors.extent(1), "x", tensors.extent(2),
                     " values for each atom; ", D, "D needs ", D, "x", D, " or ", symmetric_count<D>);
  }
};

}  // namespace detail
}  // namespace keel
