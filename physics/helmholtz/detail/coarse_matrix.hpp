#pragma once

#include <keel/physics/helmholtz/chebyshev.hpp>

namespace keel::helmholtz::detail {

struct AssembledOperator {
  Chebyshev<float>::Apply apply;
  std::size_t bytes = 0;
};

/// Assembles the operator on a mesh of degree 1, with one coefficient for each cell, into a matrix of Kokkos Kernels.
/// Each rank holds the sum over its own cells. Collective.
AssembledOperator assemble(const Exec& exec, const CellMesh& mesh, const CellLoop<float>& loop,
                           const Vector<const float>& coefficients);

}  // namespace keel::helmholtz::detail
