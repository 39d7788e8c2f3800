#include <algorithm>
#include <keel/core/math.hpp>
#include <keel/io/statistics/block_cut.hpp>

namespace keel {

BlockCut::BlockCut(Block region, const Shape& chunk, std::int64_t most_values)
    : region_(std::move(region)), origin_(chunk), extents_(chunk), counts_(chunk) {
  const std::int64_t chunk_values = Block{{}, chunk}.size();
  // HDF5 keeps some kilobytes for each chunk of a read.
  constexpr std::int64_t most_chunks = 1024;
  std::int64_t room =
      chunk_values == 1 ? most_values : std::clamp<std::int64_t>(most_values / chunk_values, 1, most_chunks);
  for (std::size_t k = chunk.size(); k-- > 0;) {
    origin_[k] = region_.offset[k] / chunk[k] * chunk[k];
    const std::int64_t chunks = ceil_div(region_.offset[k] + region_.extents[k] - origin_[k], chunk[k]);
    const std::int64_t taken = std::clamp<std::int64_t>(chunks, 1, room);
    room /= taken;
    extents_[k] = taken * chunk[k];
    counts_[k] = region_.extents[k] == 0 ? 0 : ceil_div(chunks, taken);
  }
}

Block BlockCut::operator[](std::int64_t index) const {
  Block block = region_;
  for (std::size_t k = counts_.size(); k-- > 0; index /= counts_[k]) {
    const std::int64_t start = origin_[k] + index % counts_[k] * extents_[k];
    block.offset[k] = std::max(start, region_.offset[k]);
    block.extents[k] = std::min(start + extents_[k], region_.offset[k] + region_.extents[k]) - block.offset[k];
  }
  return block;
}

}  // namespace keel
