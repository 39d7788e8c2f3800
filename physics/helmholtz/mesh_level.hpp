#pragma once

#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz {

/// The degree of the multigrid level below one of degree 2 or more.
constexpr int coarser_degree(int degree) { return (degree + 1) / 2; }

/// One of a list of meshes for multigrid, the finest first. The next has the same cells and `coarser_degree`. From
/// degree 1 on, each of its cells is instead one of this level's, or the parent of 2^dim of them on the same rank.
struct MeshLevel {
  CellMesh mesh;
  /// At degree 1: for each cell, the cell of the next level that holds it.
  Vector<const int> parents{};
  /// At degree 1: which of its parent's corners each cell has, or -1 if it is the same cell.
  Vector<const int> corners{};
};

/// `mesh`, and the same cells in each coarser degree down to 1. Each unknown of `mesh` must belong to a cell on every
/// rank that has it. Not collective; waits.
std::vector<MeshLevel> degree_levels(const Exec& exec, const CellMesh& mesh);

}  // namespace keel::helmholtz
