/// The vertices, edges, faces and insides of a conforming mesh's cells, each numbered once.
#pragma once

#include <keel/physics/helmholtz/cell_mesh.hpp>

namespace keel::helmholtz::detail {

/// How all cells that share a part count through it: from its lowest vertex, first towards that one's lower neighbour.
struct PartFrame {
  /// That vertex, as a corner of the cell.
  int origin = 0;
  /// The cell's axes that run along the part.
  int axes[3] = {}, axis_count = 0;
};

/// A cell has its parts in 3^dim slots. Along each axis, a slot's digit is 0 for the low side, 1 for between the sides,
/// and 2 for the high side. A vertex keeps its number as a part.
class CellParts {
 public:
  /// `corners` as in `CoarseMesh::cells`.
  CellParts(int dim, std::vector<int> corners);

  int cells() const { return int(corners_.size() >> dim_); }
  int slots() const { return tensor_size(3, dim_); }
  int count() const { return count_; }
  int part(int cell, int slot) const { return parts_[std::size_t(cell) * slots() + slot]; }
  PartFrame frame(int cell, int slot) const;

  /// For each cell, a bit for each face that no other cell has.
  std::vector<int> boundary_faces() const;

  /// Of the mesh in which each cell gives way to its 2^dim children.
  CellParts refined() const;

 private:
  int vertex(int cell, int corner) const { return corners_[(std::size_t(cell) << dim_) + corner]; }

  int dim_, count_;
  std::vector<int> corners_, parts_;
};

}  // namespace keel::helmholtz::detail
