#pragma once

#include <keel/io/text_file.hpp>
#include <keel/physics/helmholtz/coarse_mesh.hpp>

namespace keel::helmholtz {

/// Reads the first-order quadrilaterals or hexahedra of a Gmsh file, version 2.2 or 4.1, ASCII or binary, and the
/// physical groups of their boundary. Quadrilaterals must lie in a plane z = constant. Throws an InputError that names
/// the file, the line and the cause. Not collective.
CoarseMesh read_gmsh(const std::filesystem::path& path);
CoarseMesh read_gmsh(TextFile& file);

}  // namespace keel::helmholtz
