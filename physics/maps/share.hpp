/// How ranks share the parameters of a sweep or the rows of a grid, and cut their shares into pieces that fit.
#pragma once

#include <algorithm>
#include <keel/core/device.hpp>
#include <keel/core/math.hpp>
#include <keel/physics/maps/piece.hpp>
#include <vector>

namespace keel::maps {

/// Deals the indices [0, total) to the ranks in turn, in small blocks. Cost changes gradually along a sweep, so each
/// rank gets the same cost without anyone knowing it. Ranks that pass the same `largest_piece` get the same number of
/// pieces, the last of which may be empty.
class Share {
 public:
  Share(std::int64_t total, std::int64_t largest_piece, int rank = 0, int ranks = 1) : total_(total), rank_(rank) {
    if (total < 0 || largest_piece < 1 || rank < 0 || rank >= ranks) {
      throw InputError("keel::maps::Share: cannot give rank ", rank, " of ", ranks, " its share of ", total,
                       " in pieces of ", largest_piece);
    }
    constexpr std::int64_t fewest_turns = 128;
    block_ = std::clamp<std::int64_t>(ranks == 1 ? total : total / (fewest_turns * ranks), 1, largest_piece);
    stride_ = block_ * ranks;
    turns_in_piece_ = std::clamp<std::int64_t>(ceil_div(total, stride_), 1, largest_piece / block_);
  }

  std::int64_t total() const { return total_; }
  std::int64_t pieces() const { return ceil_div(total_, turns_in_piece_ * stride_); }
  std::int64_t largest_piece() const { return turns_in_piece_ * block_; }

  Piece piece(std::int64_t number) const {
    const std::int64_t first = number * turns_in_piece_ * stride_ + rank_ * block_;
    const std::int64_t span = std::clamp<std::int64_t>(total_ - first, 0, turns_in_piece_ * stride_);
    return {first, span / stride_ * block_ + std::min(span % stride_, block_), block_, stride_};
  }

 private:
  std::int64_t total_, rank_, block_, stride_, turns_in_piece_;
};

/// A good `largest_piece` when each index takes `item_bytes` in the memory of Exec and again on the host, and
/// `sharers` ranks draw on the same memory. Throws an InputError about `what` if not even one index fits.
template <class Exec>
std::int64_t fitting_piece(double item_bytes, const std::string& what, int sharers = 1) {
  using Space = typename Exec::memory_space;
  require_memory<Space>(item_bytes * sharers, what);
  require_memory<Kokkos::HostSpace>(item_bytes * sharers, what);
  // Fresh pages are slow, so a piece grows beyond `usual_bytes` only to have an index for every thread.
  constexpr double usual_bytes = is_gpu<Exec> ? 0x1p26 : 0x1p24, most_bytes = 0x1p29;
  const double threads = is_gpu<Exec> ? 0x1p15 : 256.0 * Exec().concurrency();
  const double enough_items = std::clamp(threads, usual_bytes / item_bytes, most_bytes / item_bytes);
  const double free_bytes = double(std::min(memory_of<Space>().free_bytes, host_memory().free_bytes)) / sharers;
  return std::int64_t(std::max(std::min(enough_items, free_bytes / 4 / item_bytes), 1.0));
}

/// `count` values from `first` to `last`, with the bits of NumPy's linspace.
inline std::vector<double> evenly_spaced(double first, double last, std::int64_t count) {
  if (count < 0 || !std::isfinite(last - first)) {
    throw InputError("cannot space ", count, " values from ", first, " to ", last);
  }
  require_memory<Kokkos::HostSpace>(8.0 * double(count), concat("a list of ", count, " values"));
  std::vector<double> values(count, first);
  const double step = (last - first) / double(std::max<std::int64_t>(count - 1, 1));
  for (std::int64_t i = 1; i < count; ++i) values[i] = rounded_product(double(i), step) + first;
  if (count > 1) values.back() = last;
  return values;
}

}  // namespace keel::maps
