#pragma once

#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz {

/// Renumbers the owned unknowns of `mesh` into the order in which a loop runs fastest: those inside cells first, then
/// the shared ones, each in the order of the cells. Any numbering is correct. `mesh` gets new Views; ghosts keep their
/// numbers. Returns the new number of each old one. Not collective; waits.
Vector<const int> renumber(const Exec& exec, CellMesh& mesh);

}  // namespace keel::helmholtz
