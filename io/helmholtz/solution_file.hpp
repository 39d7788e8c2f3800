#pragma once

#include <keel/io/hdf5.hpp>
#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz {

/// The XDMF file that goes with a solution's HDF5 file. Throws an InputError if XDMF cannot refer to `path`.
std::filesystem::path xdmf_path(const std::filesystem::path& path);

/// Writes the function of `u`, whose ghosts must be up to date, at each cell's nodes, and beside it the XDMF file that
/// ParaView opens. `options` goes into the provenance. Collective.
void write_solution(const Exec& exec, const Communicator& comm, const CellMesh& mesh, const Vector<const double>& u,
                    const std::filesystem::path& path, const std::string& options = "",
                    IfExists if_exists = IfExists::refuse);

}  // namespace keel::helmholtz
