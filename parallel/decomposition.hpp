#pragma once

#include <array>
#include <cstdint>
#include <keel/parallel/communicator.hpp>
#include <optional>
#include <vector>

namespace keel {

inline constexpr int max_dimensions = 3;

/// An index or extent for each axis. Axes beyond a grid's dimensions have one cell, at index 0.
using Index = std::array<std::int64_t, max_dimensions>;

/// A position or a step in the grid of ranks.
using RankCoordinates = std::array<int, max_dimensions>;

/// The cells from `begin` up to but excluding `end`.
struct Box {
  Index begin{0, 0, 0};
  Index end{1, 1, 1};

  std::int64_t extent(int axis) const { return end[axis] - begin[axis]; }
  std::int64_t size() const { return extent(0) * extent(1) * extent(2); }
  bool operator==(const Box&) const = default;
};

/// Part `part` of `count` items dealt into `parts` runs whose lengths differ by one at most, as {begin, end}.
std::array<std::int64_t, 2> even_share(std::int64_t count, int parts, int part);

/// The ranks along each axis that cut a grid of `cells` with the least surface between ranks. Of equally good
/// choices it takes the one that cuts the earlier axes most. Throws if every choice leaves a rank without a cell.
std::vector<int> least_surface_rank_grid(int ranks, const std::vector<std::int64_t>& cells,
                                         const std::vector<bool>& periodic = {});

struct DecompositionOptions {
  /// For each axis; none by default.
  std::vector<bool> periodic{};
  /// Ranks along each axis; by default `least_surface_rank_grid`.
  std::vector<int> rank_grid{};
  /// For each axis, the cells of each tile along it; by default, or where a list is empty, as even as can be.
  std::vector<std::vector<std::int64_t>> tile_extents{};
};

/// A 1D, 2D or 3D grid cut into one tile for each rank. Axes are in the order of the Views' indices, and ranks are
/// numbered as MPI numbers a Cartesian communicator: the last axis fastest.
class Decomposition {
 public:
  /// Collective. If `comm` is Cartesian, its rank grid and periodicity are the defaults for `options`.
  Decomposition(MPI_Comm comm, const std::vector<std::int64_t>& cells, DecompositionOptions options = {});

  const Communicator& comm() const { return comm_; }
  int dimensions() const { return dimensions_; }
  const Index& global_extents() const { return cells_; }
  std::int64_t global_size() const { return cells_[0] * cells_[1] * cells_[2]; }
  bool is_periodic(int axis) const { return periodic_[axis]; }
  const RankCoordinates& rank_grid() const { return rank_grid_; }

  /// This rank's cells, in global indices.
  const Box& tile() const { return tile_; }
  Box tile_of(int rank) const;

  RankCoordinates coordinates() const { return coordinates_of(comm_.rank()); }
  RankCoordinates coordinates_of(int rank) const;

  /// The rank `step` tiles away from this one, wrapping around periodic axes; none beyond the other axes' ends.
  std::optional<int> neighbour(const RankCoordinates& step) const { return neighbour_of(comm_.rank(), step); }
  std::optional<int> neighbour_of(int rank, const RankCoordinates& step) const;

  /// The rank whose tile holds a cell.
  int owner(const Index& global) const;

  /// Local indices count from the tile's first cell, so ghost cells before it are negative.
  Index to_global(const Index& local) const;
  Index to_local(const Index& global) const;

 private:
  void cut(const std::vector<std::int64_t>& cells, const DecompositionOptions& options);
  int rank_at(const RankCoordinates& position) const;

  Communicator comm_;
  int dimensions_;
  Index cells_{1, 1, 1};
  std::array<bool, max_dimensions> periodic_{};
  RankCoordinates rank_grid_{1, 1, 1};
  /// For each axis, where each tile begins, and where the last one ends.
  std::array<std::vector<std::int64_t>, max_dimensions> cuts_{{{0, 1}, {0, 1}, {0, 1}}};
  Box tile_;
};

/// This rank's tile in local indices, as disjoint boxes.
struct TileSplit {
  /// Needs no ghost cell from another rank, so it can be worked on while messages travel. It may be empty.
  Box interior;
  std::vector<Box> rim;
};

/// The rim is `thickness` cells deep on each side that faces another rank.
TileSplit split_for_overlap(const Decomposition& grid, const Index& thickness);

}  // namespace keel
