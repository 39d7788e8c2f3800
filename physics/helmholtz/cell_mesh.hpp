/// One rank's part of a mesh and of its numbering, as plain Views. `Forest` makes one; so can a host code.
#pragma once

#include <keel/core/backend.hpp>
#include <keel/parallel/ghost_exchange.hpp>

namespace keel::helmholtz {

using Exec = Kokkos::DefaultExecutionSpace;
using MemorySpace = Exec::memory_space;

/// One value for each of a rank's unknowns: those that it owns, then its ghosts.
template <class T>
using Vector = Kokkos::View<T*, MemorySpace>;

/// A View of any layout converts to this.
template <class Data>
using AnyView = Kokkos::View<Data, Kokkos::LayoutStride, MemorySpace>;

/// (cell, node or point).
template <class T>
using CellTable = Kokkos::View<T**, Kokkos::LayoutRight, MemorySpace>;

inline constexpr int max_degree = 8;

KOKKOS_FORCEINLINE_FUNCTION constexpr int tensor_size(int per_axis, int dim) {
  return dim == 1 ? per_axis : dim == 2 ? per_axis * per_axis : per_axis * per_axis * per_axis;
}

/// Says which faces and edges of a cell meet a coarser cell, as p4est's `face_code` does. The lowest `dim` bits are
/// the corner that the cell shares with its parent. Of the faces and edges at that corner, bit dim + a marks the face
/// across axis a, and in 3D bit 6 + a the edge along axis a. Zero for a cell without hanging nodes.
using HangingCode = std::uint16_t;

/// A cell's vertices, nodes and quadrature points are numbered with x running fastest, then y, then z.
struct CellMesh {
  int dim = 3;
  int degree = 1;
  int owned_dofs = 0;
  int ghost_dofs = 0;

  /// (cell, node): the unknown at each of the (degree + 1)^dim Gauss-Lobatto nodes. On a hanging face or edge, the
  /// unknown at the same node of the cell's parent.
  AnyView<const int**> cell_dofs{};
  /// (cell, point, axis): the 2^dim vertices of each cell or, for curved cells, the positions of all its nodes.
  AnyView<const double***> points{};
  /// One for each cell, or empty.
  Vector<const HangingCode> hanging{};
  /// The unknowns with a Dirichlet condition. It is enough that one of the ranks that hold an unknown lists it.
  Vector<const int> fixed_dofs{};
  /// Which unknowns are ghosts of which.
  std::vector<SharedEntries> neighbours{};

  int nodes_per_cell() const { return tensor_size(degree + 1, dim); }
  int cells() const { return int(cell_dofs.extent(0)); }
  int local_dofs() const { return owned_dofs + ghost_dofs; }
};

/// Throws an InputError unless the sizes agree and every index is in range. Waits. Not collective.
void validate(const Exec& exec, const CellMesh& mesh);

/// Throws an InputError unless Keel has elements of this dimension and degree.
void validate_element(int dim, int degree);

}  // namespace keel::helmholtz
