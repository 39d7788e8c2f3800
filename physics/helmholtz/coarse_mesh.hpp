/// An unrefined mesh of quadrilaterals or hexahedra, as a file gives it. Every rank holds all of it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace keel::helmholtz {

using Point = std::array<double, 3>;

/// Equal cells on [0, extent]. In 2D the last entries are ignored.
struct Box {
  int dim = 3;
  std::array<int, 3> cells{1, 1, 1};
  Point extent{1, 1, 1};
};

/// Throws an InputError unless the box has cells and a size.
void validate(const Box& box);

/// A named set of boundary faces: one of Gmsh's physical groups.
struct BoundaryGroup {
  int number = 0;
  std::string name{};
  /// The 2^(dim - 1) vertices of each face, in any order.
  std::vector<int> faces{};
};

struct CoarseMesh {
  int dim = 3;
  std::vector<Point> vertices{};
  /// The 2^dim vertices of each cell, with x running fastest. A cell may be turned or mirrored in any way.
  std::vector<int> cells{};
  std::vector<BoundaryGroup> groups{};
  /// What messages call each cell; empty for its index.
  std::vector<std::int64_t> cell_names{};

  int cell_count() const { return int(cells.size() >> dim); }

  /// The point at `reference`, in [0, 1]^dim, of a cell.
  Point position(int cell, const Point& reference) const;

  /// The vertices of side `face` % 2 across axis `face` / 2, in rising order. In 2D the last two are the largest int.
  std::array<int, 4> face_key(int cell, int face) const;
};

/// The key of face `index` of a group, as `CoarseMesh::face_key` gives it.
std::array<int, 4> face_key(const BoundaryGroup& group, int dim, std::size_t index);

/// The groups are 1 to 2 dim: "xmin", "xmax", "ymin", ...
CoarseMesh coarse_box(const Box& box);

/// Turns each cell right side out, with its axes as near to x, y and z as they can be, and sorts the cells along a
/// space-filling curve. Throws an InputError for a tangled cell, or for a face that more than two cells share.
void normalise(CoarseMesh& mesh);

}  // namespace keel::helmholtz
