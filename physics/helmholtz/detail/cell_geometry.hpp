/// Finds the cheapest kind that is exact for each cell, and stores its geometry for the kernel.
#pragma once

#include <keel/physics/helmholtz/detail/batch.hpp>

namespace keel::helmholtz::detail {

struct CellShapes {
  Vector<const CellKind> kinds;
  /// A power of 2^6 near the size of the largest cell. Measured in it, a cell's volume is in the range of a float.
  double unit_length = 1;
};

/// Throws an InputError if a cell is tangled or inside out. Waits.
CellShapes classify_cells(const Exec& exec, const CellMesh& mesh);

/// The rows of `geometry_rows` for whole batches of `cells`, in which ~c fills a place with the shape of cell c.
template <class Real>
Vector<const Real> pack_geometry(const Exec& exec, const CellMesh& mesh, const Vector<const int>& cells, CellKind kind,
                                 double unit_length);

}  // namespace keel::helmholtz::detail
