#include <algorithm>
#include <keel/physics/helmholtz/detail/cell_parts.hpp>

namespace keel::helmholtz::detail {
namespace {

constexpr int slot_strides[3] = {1, 3, 9};

/// An edge or a face, in the list of those that start at the same vertex.
struct KnownPart {
  std::array<int, 3> other_vertices;
  int next;
};

}  // namespace

CellParts::CellParts(int dim, std::vector<int> corners)
    : dim_(dim), count_(1 + std::ranges::max(corners)), corners_(std::move(corners)) {
  const int first_inside = count_, first_known = first_inside + cells();
  std::vector<int> latest(count_, -1);
  std::vector<KnownPart> known;
  parts_.reserve(std::size_t(cells()) * slots());
  const auto number_of = [&](int cell, const PartFrame& part) {
    const int start = vertex(cell, part.origin);
    if (part.axis_count == 0) return start;
    if (part.axis_count == dim_) return first_inside + cell;
    const int along = 1 << part.axes[0], across = part.axis_count == 2 ? 1 << part.axes[1] : 0;
    const std::array others{vertex(cell, part.origin ^ along), vertex(cell, part.origin ^ across),
                            vertex(cell, part.origin ^ along ^ across)};
    int found = latest[start];
    while (found >= 0 && known[found].other_vertices != others) found = known[found].next;
    if (found < 0) {
      found = int(known.size());
      known.push_back({others, std::exchange(latest[start], found)});
    }
    return first_known + found;
  };
  for (int cell = 0; cell < cells(); ++cell) {
    for (int slot = 0; slot < slots(); ++slot) parts_.push_back(number_of(cell, frame(cell, slot)));
  }
  count_ = first_known + int(known.size());
}

PartFrame CellParts::frame(int cell, int slot) const {
  PartFrame part;
  int spanned = 0;
  for (int axis = 0; axis < dim_; ++axis, slot /= 3) {
    if (slot % 3 == 2) part.origin |= 1 << axis;
    if (slot % 3 != 1) continue;
    spanned |= 1 << axis;
    part.axes[part.axis_count++] = axis;
  }
  if (part.axis_count == dim_) return part;
  for (int step = spanned, first = part.origin; step != 0; step = (step - 1) & spanned) {
    if (vertex(cell, first | step) < vertex(cell, part.origin)) part.origin = first | step;
  }
  const auto neighbour = [&](int k) { return vertex(cell, part.origin ^ 1 << part.axes[k]); };
  if (part.axis_count == 2 && neighbour(1) < neighbour(0)) std::swap(part.axes[0], part.axes[1]);
  return part;
}

std::vector<int> CellParts::boundary_faces() const {
  const auto face_part = [&](int cell, int face) {
    return part(cell, slots() / 2 + (face % 2 == 0 ? -1 : 1) * slot_strides[face / 2]);
  };
  std::vector<char> uses(count_);
  std::vector<int> faces(cells());
  for (int cell = 0; cell < cells(); ++cell) {
    for (int face = 0; face < 2 * dim_; ++face) ++uses[face_part(cell, face)];
  }
  for (int cell = 0; cell < cells(); ++cell) {
    for (int face = 0; face < 2 * dim_; ++face) faces[cell] |= int(uses[face_part(cell, face)] == 1) << face;
  }
  return faces;
}

CellParts CellParts::refined() const {
  const auto slot_of = [](int corner) { return (corner & 1) + 3 * (corner >> 1 & 1) + 9 * (corner >> 2); };
  std::vector<int> corners;
  for (int cell = 0; cell < cells(); ++cell) {
    for (int child = 0; child < 1 << dim_; ++child) {
      for (int corner = 0; corner < 1 << dim_; ++corner)
        corners.push_back(part(cell, slot_of(child) + slot_of(corner)));
    }
  }
  return {dim_, std::move(corners)};
}

}  // namespace keel::helmholtz::detail
