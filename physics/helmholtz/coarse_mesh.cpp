#include <algorithm>
#include <cmath>
#include <keel/core/error.hpp>
#include <keel/physics/helmholtz/coarse_mesh.hpp>
#include <keel/physics/helmholtz/detail/multilinear.hpp>
#include <limits>
#include <numeric>

namespace keel::helmholtz {
namespace {

constexpr int no_vertex = std::numeric_limits<int>::max();

using Tangents = std::array<Point, 3>;

/// A cell's tangents at any point. A 2D cell has unit depth.
class CellTangents {
 public:
  CellTangents(const CoarseMesh& mesh, int cell) {
    const auto corner = [&](int v) {
      Point point = mesh.vertices[mesh.cells[(std::size_t(cell) << mesh.dim) + v % (1 << mesh.dim)]];
      if (mesh.dim == 2) point[2] = v >> 2;
      return point;
    };
    for (int a = 0; a < 3; ++a) {
      for (int edge = 0; edge < 4; ++edge) {
        const int start = (edge & 1) << (a + 1) % 3 | (edge >> 1) << (a + 2) % 3;
        const Point low = corner(start), high = corner(start | 1 << a);
        for (int c = 0; c < 3; ++c) edges_[a][c][edge] = high[c] - low[c];
      }
    }
  }

  Tangents at(const Point& reference) const {
    Tangents tangents;
    for (int a = 0; a < 3; ++a) {
      const double across[3] = {reference[(a + 1) % 3], reference[(a + 2) % 3], 0};
      for (int c = 0; c < 3; ++c) tangents[a][c] = detail::multilinear(2, across, edges_[a][c]);
    }
    return tangents;
  }

 private:
  /// By axis and component, the four edges along that axis.
  double edges_[3][3][4];
};

double triple_product(const Tangents& t) {
  double sum = 0;
  for (int c = 0; c < 3; ++c)
    sum += t[0][c] * (t[1][(c + 1) % 3] * t[2][(c + 2) % 3] - t[1][(c + 2) % 3] * t[2][(c + 1) % 3]);
  return sum;
}

constexpr Point centre{0.5, 0.5, 0.5};

std::string describe(const CoarseMesh& mesh, int cell) {
  return concat("cell ", mesh.cell_names.empty() ? cell : mesh.cell_names[cell], " at (",
                join(mesh.position(cell, centre), ", "), ')');
}

/// The Jacobian's determinant keeps one sign at the corners, and at the middles of edges, faces and cell.
void check_untangled(const CoarseMesh& mesh, int cell) {
  const int* corners = &mesh.cells[std::size_t(cell) << mesh.dim];
  for (int v = 1; v < 1 << mesh.dim; ++v) {
    if (std::count(corners, corners + v, corners[v]) > 0)
      throw InputError(describe(mesh, cell), " names a vertex twice");
  }
  const CellTangents tangents(mesh, cell);
  const double middle = triple_product(tangents.at(centre));
  for (int k = 0; k < (mesh.dim == 2 ? 9 : 27); ++k) {
    const std::array steps{k % 3, k / 3 % 3, k / 9};
    const double ratio = triple_product(tangents.at({steps[0] / 2.0, steps[1] / 2.0, steps[2] / 2.0})) / middle;
    if (ratio > -1e-13 && std::isfinite(ratio)) continue;
    throw InputError(describe(mesh, cell), " is tangled or flat: the determinant of its Jacobian changes sign or is 0");
  }
}

void align_axes(CoarseMesh& mesh, int cell) {
  const int dim = mesh.dim;
  const Tangents tangents = CellTangents(mesh, cell).at(centre);
  const auto alignment = [&](int from, int to) {
    return std::abs(tangents[from][to]) / std::hypot(tangents[from][0], tangents[from][1], tangents[from][2]);
  };
  std::array order{0, 1, 2}, best = order;
  double best_score = -1;
  do {
    double score = 0;
    for (int a = 0; a < dim; ++a) score += alignment(order[a], a);
    if (score > best_score) best = order;
    best_score = std::max(best_score, score);
  } while (std::next_permutation(order.begin(), order.begin() + dim));

  int mirrored = 0;
  double orientation = triple_product({tangents[best[0]], tangents[best[1]], tangents[best[2]]});
  for (int a = 0; a < dim; ++a) {
    if (a + 1 < dim ? tangents[best[a]][a] >= 0 : orientation > 0) continue;
    mirrored |= 1 << a;
    orientation = -orientation;
  }
  int* corners = &mesh.cells[std::size_t(cell) << dim];
  std::array<int, 8> before{};
  std::copy_n(corners, 1 << dim, before.begin());
  for (int v = 0; v < 1 << dim; ++v) {
    int source = 0;
    for (int a = 0; a < dim; ++a) source |= ((v ^ mirrored) >> a & 1) << best[a];
    corners[v] = before[source];
  }
}

/// A face joins at most two cells, which lie on its two sides.
void check_faces(const CoarseMesh& mesh) {
  struct Side {
    std::array<int, 4> key;
    int cell, face;
  };
  std::vector<Side> sides;
  for (int cell = 0; cell < mesh.cell_count(); ++cell) {
    for (int face = 0; face < 2 * mesh.dim; ++face) sides.push_back({mesh.face_key(cell, face), cell, face});
  }
  std::sort(sides.begin(), sides.end(), [](const Side& a, const Side& b) { return a.key < b.key; });
  const auto outward_normal = [&](const Side& side) {
    Point reference = centre;
    reference[side.face / 2] = side.face % 2;
    Tangents tangents = CellTangents(mesh, side.cell).at(reference);
    Point normal{};
    for (int c = 0; c < 3; ++c) {
      tangents[side.face / 2] = {};
      tangents[side.face / 2][c] = side.face % 2 == 0 ? -1 : 1;
      normal[c] = triple_product(tangents);
    }
    return normal;
  };
  for (std::size_t k = 1; k < sides.size(); ++k) {
    if (sides[k].key != sides[k - 1].key) continue;
    const Point a = outward_normal(sides[k]), b = outward_normal(sides[k - 1]);
    const bool is_third = k > 1 && sides[k].key == sides[k - 2].key;
    if (!is_third && std::inner_product(a.begin(), a.end(), b.begin(), 0.0) <= 0) continue;
    throw InputError(describe(mesh, sides[k].cell), " and ", describe(mesh, sides[k - 1].cell),
                     " overlap: the mesh is tangled, or a face belongs to more than two cells");
  }
}

/// Splits the cells at the median of their widest axis, again and again. That follows the cells' own sizes.
void sort_cells(CoarseMesh& mesh) {
  std::vector<std::pair<Point, int>> centres;
  centres.reserve(mesh.cell_count());
  for (int cell = 0; cell < mesh.cell_count(); ++cell) centres.emplace_back(mesh.position(cell, centre), cell);
  std::vector pending{std::pair{centres.begin(), centres.end()}};
  while (!pending.empty()) {
    const auto first = pending.back().first, last = pending.back().second;
    pending.pop_back();
    if (last - first < 2) continue;
    int axis = 0;
    const auto is_before = [&axis](const auto& a, const auto& b) {
      return a.first[axis] != b.first[axis] ? a.first[axis] < b.first[axis] : a < b;
    };
    Point width{};
    for (; axis < mesh.dim; ++axis) {
      const auto ends = std::minmax_element(first, last, is_before);
      width[axis] = (ends.second->first[axis] - ends.first->first[axis]) * (1 + 0.01 * axis);
    }
    axis = int(std::max_element(width.begin(), width.end()) - width.begin());
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last, is_before);
    pending.insert(pending.end(), {{first, middle}, {middle, last}});
  }
  std::vector<int> cells;
  std::vector<std::int64_t> names;
  for (const auto& entry : centres) {
    const auto corners = mesh.cells.begin() + (std::int64_t(entry.second) << mesh.dim);
    cells.insert(cells.end(), corners, corners + (1 << mesh.dim));
    names.push_back(mesh.cell_names.empty() ? entry.second : mesh.cell_names[entry.second]);
  }
  mesh.cells = std::move(cells);
  mesh.cell_names = std::move(names);
}

}  // namespace

void validate(const Box& box) {
  if (box.dim != 2 && box.dim != 3) throw InputError("a box has 2 or 3 dimensions, not ", box.dim);
  for (int a = 0; a < box.dim; ++a) {
    if (box.cells[a] >= 1 && box.extent[a] > 0 && std::isfinite(box.extent[a])) continue;
    throw InputError("a box cannot have ", box.cells[a], " cells and a length of ", box.extent[a], " along ", "xyz"[a]);
  }
}

Point CoarseMesh::position(int cell, const Point& reference) const {
  const int* corners = &cells[std::size_t(cell) << dim];
  Point point;
  for (int c = 0; c < 3; ++c) {
    double coordinates[8] = {};
    for (int v = 0; v < 1 << dim; ++v) coordinates[v] = vertices[corners[v]][c];
    point[c] = detail::multilinear(dim, reference.data(), coordinates);
  }
  return point;
}

std::array<int, 4> CoarseMesh::face_key(int cell, int face) const {
  std::array key{no_vertex, no_vertex, no_vertex, no_vertex};
  for (int v = 0, count = 0; v < 1 << dim; ++v) {
    if ((v >> face / 2 & 1) == face % 2) key[count++] = cells[(std::size_t(cell) << dim) + v];
  }
  std::sort(key.begin(), key.end());
  return key;
}

std::array<int, 4> face_key(const BoundaryGroup& group, int dim, std::size_t index) {
  std::array key{no_vertex, no_vertex, no_vertex, no_vertex};
  std::copy_n(&group.faces[index << (dim - 1)], 1 << (dim - 1), key.begin());
  std::sort(key.begin(), key.end());
  return key;
}

CoarseMesh coarse_box(const Box& box) {
  validate(box);
  const int dim = box.dim;
  const std::array count{box.cells[0], box.cells[1], dim == 3 ? box.cells[2] : 0};
  const double vertices = (count[0] + 1.0) * (count[1] + 1.0) * (count[2] + 1.0);
  if (vertices > 2e7) throw InputError("a coarse box of ", vertices, " vertices is too large; refine a smaller one");
  CoarseMesh mesh{.dim = dim};
  for (int face = 0; face < 2 * dim; ++face) {
    mesh.groups.push_back({face + 1, concat("xyz"[face / 2], face % 2 == 0 ? "min" : "max")});
  }
  const std::array stride{1, count[0] + 1, (count[0] + 1) * (count[1] + 1)};
  for (int vertex = 0; vertex < int(vertices); ++vertex) {
    Point point{};
    std::array<int, 3> at{};
    bool starts_cell = true;
    for (int a = 0; a < dim; ++a) {
      at[a] = vertex / stride[a] % (count[a] + 1);
      point[a] = box.extent[a] * at[a] / count[a];
      starts_cell &= at[a] < count[a];
    }
    mesh.vertices.push_back(point);
    for (int v = 0; starts_cell && v < 1 << dim; ++v) {
      mesh.cells.push_back(vertex + (v & 1) + (v >> 1 & 1) * stride[1] + (v >> 2) * stride[2]);
      for (int a = 0; a < dim; ++a) {
        const int side = v >> a & 1;
        if (at[a] + side == side * count[a]) mesh.groups[2 * a + side].faces.push_back(mesh.cells.back());
      }
    }
  }
  return mesh;
}

void normalise(CoarseMesh& mesh) {
  if (mesh.dim != 2 && mesh.dim != 3) throw InputError("a mesh has 2 or 3 dimensions, not ", mesh.dim);
  if (mesh.cells.empty() || mesh.cells.size() % (1 << mesh.dim) != 0) {
    throw InputError("the mesh lists ", mesh.cells.size(), " cell vertices; each cell needs ", 1 << mesh.dim);
  }
  if (!mesh.cell_names.empty() && mesh.cell_names.size() != std::size_t(mesh.cell_count())) {
    throw InputError("the mesh has ", mesh.cell_names.size(), " names for ", mesh.cell_count(), " cells");
  }
  for (const int vertex : mesh.cells) {
    if (std::size_t(vertex) >= mesh.vertices.size()) throw InputError("the mesh has no vertex ", vertex);
  }
  for (int cell = 0; cell < mesh.cell_count(); ++cell) {
    check_untangled(mesh, cell);
    align_axes(mesh, cell);
  }
  check_faces(mesh);
  sort_cells(mesh);
}

}  // namespace keel::helmholtz
