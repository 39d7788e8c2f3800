#pragma once

#include <keel/io/statistics/stored_field.hpp>

namespace keel {

/// Cuts a region of a dataset into blocks of whole chunks, less what lies outside the region. A block has up to
/// `most_values` values, unless one chunk has more.
class BlockCut {
 public:
  BlockCut(Block region, const Shape& chunk, std::int64_t most_values);

  std::int64_t size() const { return Block{{}, counts_}.size(); }
  Block operator[](std::int64_t index) const;

 private:
  Block region_;
  /// For each axis: where the first block would start, a block's extent, and the number of blocks.
  Shape origin_, extents_, counts_;
};

}  // namespace keel
