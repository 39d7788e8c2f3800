#pragma once

#include <keel/physics/helmholtz/cell_mesh.hpp>
#include <keel/physics/helmholtz/coarse_mesh.hpp>

namespace keel::helmholtz {

/// A box in slabs along its last axis, one for each rank, with the whole boundary fixed. It is built on the device
/// and needs no p4est. Collective.
CellMesh box_mesh(const Exec& exec, const Communicator& comm, const Box& box, int degree);

}  // namespace keel::helmholtz
