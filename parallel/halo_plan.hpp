/// Turns a halo exchange into lists of block copies and messages.
#pragma once

#include <keel/parallel/block_copy.hpp>
#include <keel/parallel/neighbour_messages.hpp>
#include <keel/parallel/tile_layout.hpp>

namespace keel::detail {

/// The places of the two buffers and the first View among the arrays of the copies.
inline constexpr int send_array = 0, receive_array = 1, first_view_array = 2;

struct HaloPlan {
  /// Into the send buffer, and into every ghost cell that needs no message.
  std::vector<BlockCopy> pack;
  /// Out of the receive buffer.
  std::vector<BlockCopy> unpack;
  std::vector<MessageLink> links;
};

/// Collective. Throws on every rank if a View, a width or a boundary does not suit the grid.
HaloPlan plan_halo(const Decomposition& grid, const HaloOptions& options, const std::vector<TileLayout>& views);

}  // namespace keel::detail
