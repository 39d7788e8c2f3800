#include <algorithm>
#include <keel/parallel/decomposition.hpp>
#include <limits>
#include <numeric>

namespace keel {
namespace {

constexpr const char* decomposition_name = "keel::Decomposition: ";

void check_cells(const std::vector<std::int64_t>& cells) {
  if (cells.empty() || cells.size() > max_dimensions) {
    throw InputError(decomposition_name, "a grid has 1, 2 or 3 axes, not ", cells.size());
  }
  std::int64_t total = 1;
  for (const std::int64_t count : cells) {
    if (count < 1) throw InputError(decomposition_name, "the grid ", join(cells, "x"), " has an axis without cells");
    if (__builtin_mul_overflow(total, count, &total)) {
      throw InputError(decomposition_name, "the grid ", join(cells, "x"), " has more than 2^63 cells");
    }
  }
}

void check_one_for_each_axis(std::size_t given, std::size_t axes, const char* option) {
  if (given != 0 && given != axes) {
    throw InputError(decomposition_name, option, " has ", given, " entries, the grid has ", axes, " axes");
  }
}

/// The area of all cuts, as a share of the number of cells.
double cut_surface(const std::vector<int>& ranks, const std::vector<std::int64_t>& cells,
                   const std::vector<bool>& periodic) {
  double surface = 0;
  for (std::size_t axis = 0; axis < cells.size(); ++axis) {
    if (ranks[axis] > cells[axis]) return std::numeric_limits<double>::infinity();
    const bool wraps = !periodic.empty() && periodic[axis] && ranks[axis] > 1;
    surface += (ranks[axis] - 1 + int(wraps)) / double(cells[axis]);
  }
  return surface;
}

void adopt_cartesian_topology(MPI_Comm comm, int dimensions, DecompositionOptions& options) {
  int topology = MPI_UNDEFINED;
  check_mpi(MPI_Topo_test(comm, &topology), "MPI_Topo_test");
  if (topology != MPI_CART) return;
  int axes = 0;
  check_mpi(MPI_Cartdim_get(comm, &axes), "MPI_Cartdim_get");
  if (axes != dimensions) {
    if (!options.rank_grid.empty()) return;
    throw InputError(decomposition_name, "the Cartesian communicator has ", axes, " axes, the grid has ", dimensions);
  }
  std::vector<int> ranks(axes), periodic(axes), position(axes);
  check_mpi(MPI_Cart_get(comm, axes, ranks.data(), periodic.data(), position.data()), "MPI_Cart_get");
  if (options.rank_grid.empty()) options.rank_grid = ranks;
  if (options.periodic.empty()) options.periodic.assign(periodic.begin(), periodic.end());
}

std::vector<std::int64_t> cuts_along(int axis, std::int64_t cells, int tiles,
                                     const std::vector<std::int64_t>& extents) {
  std::vector<std::int64_t> cuts(tiles + 1, 0);
  if (extents.empty()) {
    if (tiles > cells) {
      throw InputError(decomposition_name, "axis ", axis, " has ", cells, " cells for ", tiles, " ranks");
    }
    for (int tile = 0; tile < tiles; ++tile) cuts[tile + 1] = even_share(cells, tiles, tile)[1];
    return cuts;
  }
  const bool each_fits = std::all_of(extents.begin(), extents.end(), [&](auto n) { return n > 0 && n <= cells; });
  if (int(extents.size()) == tiles && each_fits) std::partial_sum(extents.begin(), extents.end(), cuts.begin() + 1);
  if (cuts.back() != cells) {
    throw InputError(decomposition_name, "the tile extents ", join(extents, ", "), " of axis ", axis, " must be ",
                     tiles, " positive numbers that sum to ", cells);
  }
  return cuts;
}

}  // namespace

std::array<std::int64_t, 2> even_share(std::int64_t count, int parts, int part) {
  const auto start = [&](std::int64_t p) { return p * (count / parts) + std::min(p, count % parts); };
  return {start(part), start(part + 1)};
}

std::vector<int> least_surface_rank_grid(int ranks, const std::vector<std::int64_t>& cells,
                                         const std::vector<bool>& periodic) {
  check_cells(cells);
  check_one_for_each_axis(periodic.size(), cells.size(), "periodic");
  std::vector<int> best;
  double least = std::numeric_limits<double>::infinity();
  for (int first = ranks; first >= 1; --first) {
    if (ranks % first != 0) continue;
    for (int second = ranks / first; second >= 1; --second) {
      std::vector<int> candidate{first, second, ranks / first / second};
      candidate.resize(cells.size());
      if (std::accumulate(candidate.begin(), candidate.end(), 1, std::multiplies{}) != ranks) continue;
      // The margin keeps rounding from breaking a tie.
      if (const double surface = cut_surface(candidate, cells, periodic); surface < least * (1 - 1e-12)) {
        least = surface;
        best = candidate;
      }
    }
  }
  if (best.empty()) {
    throw InputError("a grid of ", join(cells, "x"), " cells cannot be cut into ", ranks, " tiles; use fewer ranks");
  }
  return best;
}

Decomposition::Decomposition(MPI_Comm comm, const std::vector<std::int64_t>& cells, DecompositionOptions options)
    : comm_(comm), dimensions_(int(cells.size())) {
  comm_.collectively([&] {
    check_cells(cells);
    adopt_cartesian_topology(comm, dimensions_, options);
    if (options.rank_grid.empty()) options.rank_grid = least_surface_rank_grid(comm_.size(), cells, options.periodic);
    cut(cells, options);
  });
  comm_.require_agreement(decomposition_name,
                          concat(dimensions_, "D, cuts ", join(cuts_[0], " "), " / ", join(cuts_[1], " "), " / ",
                                 join(cuts_[2], " "), ", periodic ", join(periodic_, " ")));
}

void Decomposition::cut(const std::vector<std::int64_t>& cells, const DecompositionOptions& options) {
  check_one_for_each_axis(options.periodic.size(), cells.size(), "periodic");
  check_one_for_each_axis(options.rank_grid.size(), cells.size(), "rank_grid");
  check_one_for_each_axis(options.tile_extents.size(), cells.size(), "tile_extents");
  double tiles = 1;
  for (const int count : options.rank_grid) tiles *= std::max(count, 0);
  if (tiles != comm_.size()) {
    throw InputError(decomposition_name, "the rank grid ", join(options.rank_grid, "x"), " does not hold the ",
                     comm_.size(), " ranks of the communicator");
  }
  for (int axis = 0; axis < dimensions_; ++axis) {
    cells_[axis] = cells[axis];
    periodic_[axis] = !options.periodic.empty() && options.periodic[axis];
    rank_grid_[axis] = options.rank_grid[axis];
    cuts_[axis] = cuts_along(axis, cells[axis], rank_grid_[axis],
                             options.tile_extents.empty() ? std::vector<std::int64_t>{} : options.tile_extents[axis]);
  }
  tile_ = tile_of(comm_.rank());
}

Box Decomposition::tile_of(int rank) const {
  const RankCoordinates position = coordinates_of(rank);
  Box box;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    box.begin[axis] = cuts_[axis][position[axis]];
    box.end[axis] = cuts_[axis][position[axis] + 1];
  }
  return box;
}

RankCoordinates Decomposition::coordinates_of(int rank) const {
  if (rank < 0 || rank >= comm_.size()) throw InputError(decomposition_name, "no rank ", rank, " in ", comm_.size());
  return {rank / (rank_grid_[1] * rank_grid_[2]), rank / rank_grid_[2] % rank_grid_[1], rank % rank_grid_[2]};
}

int Decomposition::rank_at(const RankCoordinates& position) const {
  return (position[0] * rank_grid_[1] + position[1]) * rank_grid_[2] + position[2];
}

std::optional<int> Decomposition::neighbour_of(int rank, const RankCoordinates& step) const {
  RankCoordinates position = coordinates_of(rank);
  for (int axis = 0; axis < max_dimensions; ++axis) {
    const int count = rank_grid_[axis];
    const int target = position[axis] + step[axis];
    if (!periodic_[axis] && (target < 0 || target >= count)) return std::nullopt;
    position[axis] = (target % count + count) % count;
  }
  return rank_at(position);
}

int Decomposition::owner(const Index& global) const {
  RankCoordinates position{};
  for (int axis = 0; axis < max_dimensions; ++axis) {
    if (global[axis] < 0 || global[axis] >= cells_[axis]) {
      throw InputError(decomposition_name, "cell (", join(global, ", "), ") is outside the grid ", join(cells_, "x"));
    }
    const auto& cuts = cuts_[axis];
    position[axis] = int(std::upper_bound(cuts.begin(), cuts.end(), global[axis]) - cuts.begin()) - 1;
  }
  return rank_at(position);
}

Index Decomposition::to_global(const Index& local) const {
  return {local[0] + tile_.begin[0], local[1] + tile_.begin[1], local[2] + tile_.begin[2]};
}

Index Decomposition::to_local(const Index& global) const {
  return {global[0] - tile_.begin[0], global[1] - tile_.begin[1], global[2] - tile_.begin[2]};
}

TileSplit split_for_overlap(const Decomposition& grid, const Index& thickness) {
  TileSplit split;
  Box& rest = split.interior;
  for (int axis = 0; axis < max_dimensions; ++axis) rest.end[axis] = grid.tile().extent(axis);
  for (int side = 0; side < 2 * grid.dimensions(); ++side) {
    const int axis = side / 2;
    RankCoordinates step{};
    step[axis] = side % 2 == 0 ? -1 : 1;
    if (grid.neighbour(step).value_or(grid.comm().rank()) == grid.comm().rank()) continue;
    const std::int64_t layers = std::min(thickness[axis], rest.extent(axis));
    Box slab = rest;
    if (step[axis] < 0) {
      slab.end[axis] = rest.begin[axis] += layers;
    } else {
      slab.begin[axis] = rest.end[axis] -= layers;
    }
    if (slab.size() > 0) split.rim.push_back(slab);
  }
  return split;
}

}  // namespace keel
