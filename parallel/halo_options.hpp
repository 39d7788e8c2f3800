/// What a halo exchange is told at set-up.
#pragma once

#include <array>
#include <keel/parallel/decomposition.hpp>
#include <keel/parallel/staging.hpp>
#include <vector>

namespace keel {

/// What fills a field's ghost cells beyond one side of the whole grid. Periodic axes belong to the Decomposition.
struct Boundary {
  enum class Kind { untouched, reflecting, zero_gradient, fixed };
  Kind kind = Kind::untouched;
  /// The sign of a reflection, or the fixed value.
  double value = 0;

  /// The ghost cells are the caller's to fill.
  static Boundary untouched() { return {}; }
  /// The mirror image about the grid's face, times `sign`, which is 1 or -1.
  static Boundary reflecting(int sign = 1) { return {Kind::reflecting, double(sign)}; }
  /// Copies of the last cell.
  static Boundary zero_gradient() { return {Kind::zero_gradient}; }
  static Boundary fixed(double value) { return {Kind::fixed, value}; }
};

enum class Side { low, high };

/// A Boundary for each side of one field.
class Boundaries {
 public:
  Boundaries(Boundary everywhere = {}) { sides_.fill({everywhere, everywhere}); }

  Boundaries& set(int axis, Side side, Boundary boundary) {
    sides_.at(axis)[int(side)] = boundary;
    return *this;
  }
  Boundaries& set(int axis, Boundary both) { return set(axis, Side::low, both).set(axis, Side::high, both); }

  Boundary at(int axis, Side side) const { return sides_.at(axis)[int(side)]; }

 private:
  std::array<std::array<Boundary, 2>, max_dimensions> sides_;
};

/// Ghost layers on each side: `2` for every axis, or `{2, 2, 1}`.
class GhostWidths {
 public:
  GhostWidths(int every_axis = 0) : widths_{every_axis, every_axis, every_axis} {}
  GhostWidths(int first, int second, int third = 0) : widths_{first, second, third} {}

  /// The widths along the axes of `grid`, and zero beyond them.
  Index along(const Decomposition& grid) const {
    Index widths{};
    for (int axis = 0; axis < grid.dimensions(); ++axis) widths[axis] = widths_[axis];
    return widths;
  }

 private:
  Index widths_;
};

struct HaloOptions {
  GhostWidths widths = 1;
  /// Whether ghost cells that lie beyond two or three faces of the tile are filled too.
  bool corners = true;
  /// One entry for all fields, or one for each. A View with leading component axes counts once for each component.
  std::vector<Boundaries> boundaries{Boundaries{}};
  Staging staging = Staging::automatic;
};

}  // namespace keel
