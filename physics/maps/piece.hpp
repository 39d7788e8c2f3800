/// Parts of a sweep or a grid, with their results on the host.
#pragma once

#include <cstdint>
#include <span>

namespace keel::maps {

/// `count` indices, in blocks of `block` that start `stride` apart. The last block may be short.
struct Piece {
  std::int64_t first = 0, count = 0, block = 1, stride = 1;

  std::int64_t operator[](std::int64_t k) const { return first + k / block * stride + k % block; }
};

template <class T>
struct SweepPiece {
  Piece parameters;
  /// (kept, parameters.count, component), row-major.
  std::span<const T> orbit;
  /// Empty unless they were asked for.
  std::span<const T> exponents;
};

struct EscapePiece {
  Piece rows;
  /// (rows.count, nx), row-major.
  std::span<const int> counts;
};

}  // namespace keel::maps
