#pragma once

#include <keel/io/image.hpp>
#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz {

/// The function of `u`, whose ghosts must be up to date, with the outlines of the cells and a colour scale. A 3D mesh
/// is cut at the middle of its range in z. Collective; every rank gets the picture.
Image draw_solution(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const Vector<const double>& u);

}  // namespace keel::helmholtz
