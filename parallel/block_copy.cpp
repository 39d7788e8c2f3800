#include <algorithm>
#include <bit>
#include <keel/parallel/block_copy.hpp>

namespace keel::detail {
namespace {

int bits_to_count(std::int64_t count) { return int(std::bit_width(std::uint64_t(count - 1))); }

void swap_axes(BlockCopy& block, int a, int b) {
  std::swap(block.extents[a], block.extents[b]);
  std::swap(block.source.strides[a], block.source.strides[b]);
  std::swap(block.target.strides[a], block.target.strides[b]);
}

void arrange_threads(BlockCopy& piece, int thread_bits) {
  // One thread gains nothing from a few adjacent values, and pays for each start of its inner loop.
  if (thread_bits == 0 && piece.extents[0] < 8 && piece.extents[1] > piece.extents[0]) swap_axes(piece, 0, 1);
  for (int axis = 0; axis < 3; ++axis) {
    piece.thread_bits[axis] = axis == 2 ? thread_bits : std::min(bits_to_count(piece.extents[axis]), thread_bits);
    thread_bits -= piece.thread_bits[axis];
  }
}

void append_pieces(const BlockCopy& block, int size_bits, int thread_bits, std::vector<BlockCopy>& pieces) {
  std::int64_t most[3];
  for (int axis = 0; axis < 3; ++axis) {
    const int bits = std::min(bits_to_count(block.extents[axis]), size_bits);
    most[axis] = std::int64_t{1} << bits;
    size_bits -= bits;
  }
  std::int64_t first[3];
  for (first[2] = 0; first[2] < block.extents[2]; first[2] += most[2]) {
    for (first[1] = 0; first[1] < block.extents[1]; first[1] += most[1]) {
      for (first[0] = 0; first[0] < block.extents[0]; first[0] += most[0]) {
        BlockCopy piece = block;
        for (int axis = 0; axis < 3; ++axis) {
          piece.extents[axis] = std::min(most[axis], block.extents[axis] - first[axis]);
          piece.source.offset += first[axis] * block.source.strides[axis];
          piece.target.offset += first[axis] * block.target.strides[axis];
        }
        arrange_threads(piece, thread_bits);
        pieces.push_back(piece);
      }
    }
  }
}

}  // namespace

std::vector<BlockCopy> cut_into_pieces(const std::vector<BlockCopy>& blocks, int thread_bits) {
  std::int64_t total = 1;
  for (const BlockCopy& block : blocks) total += block.size();
  // Small work gives each GPU thread one value, for the least latency; large work about 2^13 pieces.
  const int size_bits = std::max(thread_bits > 0 ? thread_bits : 8, bits_to_count(total) - 13);
  std::vector<BlockCopy> pieces;
  for (const BlockCopy& block : blocks) {
    if (block.size() > 0) append_pieces(block, size_bits, thread_bits, pieces);
  }
  return pieces;
}

}  // namespace keel::detail
