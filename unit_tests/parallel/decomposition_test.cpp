#include <keel/parallel/scatter_gather.hpp>
#include <numeric>

#include "support/expect.hpp"
#include "support/ranks.hpp"

namespace keel {
namespace {

using testing::throws_with;
using testing::world_size;

TEST(RankGrid, HasTheLeastSurfaceForTheGridsShape) {
  using Ranks = std::vector<int>;
  EXPECT_EQ(least_surface_rank_grid(9, {100, 100}), (Ranks{3, 3}));
  EXPECT_EQ(least_surface_rank_grid(9, {10, 1000}), (Ranks{1, 9}));
  EXPECT_EQ(least_surface_rank_grid(2, {64, 64}), (Ranks{2, 1}));
  EXPECT_EQ(least_surface_rank_grid(12, {300, 400}), (Ranks{3, 4}));
  EXPECT_EQ(least_surface_rank_grid(7, {5, 6, 7}), (Ranks{1, 1, 7}));
  EXPECT_EQ(least_surface_rank_grid(4096, {512, 512, 512}), (Ranks{16, 16, 16}));
  EXPECT_EQ(least_surface_rank_grid(5, {17}), (Ranks{5}));
  // Cutting a periodic axis in two makes two surfaces.
  EXPECT_EQ(least_surface_rank_grid(2, {120, 100}, {true, false}), (Ranks{1, 2}));
  EXPECT_TRUE(throws_with("3x3 cells cannot be cut into 5", [] { least_surface_rank_grid(5, {3, 3}); }));
}

TEST(Decomposition, TilesCoverTheGridOnceAndIndicesAgree) {
  for (const auto& cells : {std::vector<std::int64_t>{101}, {13, 31}, {11, 7, 13}}) {
    const Decomposition grid(MPI_COMM_WORLD, cells);
    std::vector<std::int64_t> owned(world_size());
    const Index& n = grid.global_extents();
    for (std::int64_t k = 0; k < grid.global_size(); ++k) {
      const Index cell{k / (n[1] * n[2]), k / n[2] % n[1], k % n[2]};
      ++owned.at(grid.owner(cell));
      const Index local = grid.to_local(cell);
      bool is_mine = true;
      for (int axis = 0; axis < 3; ++axis) is_mine &= local[axis] >= 0 && local[axis] < grid.tile().extent(axis);
      ASSERT_EQ(is_mine, grid.owner(cell) == grid.comm().rank());
      ASSERT_EQ(grid.to_global(local), cell);
    }
    for (int rank = 0; rank < world_size(); ++rank) {
      EXPECT_EQ(owned[rank], grid.tile_of(rank).size());
      EXPECT_LE(std::abs(grid.tile_of(rank).extent(0) - grid.tile().extent(0)), 1);
    }
  }
}

TEST(Decomposition, FollowsACartesianCommunicator) {
  int ranks[2]{}, periodic[2]{1, 0};
  MPI_Dims_create(world_size(), 2, ranks);
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, ranks, periodic, 1, &cartesian);
  const Decomposition grid(cartesian, {10, 1000});
  EXPECT_EQ(grid.rank_grid(), (RankCoordinates{ranks[0], ranks[1], 1}));
  for (int axis = 0; axis < 2; ++axis) {
    int before = 0, after = 0;
    MPI_Cart_shift(cartesian, axis, 1, &before, &after);
    EXPECT_EQ(grid.neighbour({axis - 1, -axis, 0}).value_or(MPI_PROC_NULL), before);
    EXPECT_EQ(grid.neighbour({1 - axis, axis, 0}).value_or(MPI_PROC_NULL), after);
  }
  EXPECT_TRUE(throws_with("has 2 axes, the grid has 3", [&] { Decomposition(cartesian, {9, 9, 9}); }));
  MPI_Comm_free(&cartesian);
}

TEST(Decomposition, TakesARankGridAndTileExtents) {
  const int ranks = world_size();
  std::vector<std::int64_t> extents(ranks);
  std::iota(extents.begin(), extents.end(), 1);
  const Decomposition grid(MPI_COMM_WORLD, {500, ranks * (ranks + 1) / 2},
                           {.rank_grid = {1, ranks}, .tile_extents = {{}, extents}});
  const int me = grid.comm().rank();
  EXPECT_EQ(grid.tile(), (Box{{0, me * (me + 1) / 2, 0}, {500, (me + 1) * (me + 2) / 2, 1}}));
}

TEST(Decomposition, MistakesAreThrownOnEveryRank) {
  const int ranks = world_size();
  const auto make = [](std::vector<std::int64_t> cells, DecompositionOptions options = {}) {
    return [cells = std::move(cells), options = std::move(options)] { Decomposition(MPI_COMM_WORLD, cells, options); };
  };
  EXPECT_TRUE(throws_with("not 4", make({9, 9, 9, 9})));
  EXPECT_TRUE(throws_with("without cells", make({9, 0})));
  EXPECT_TRUE(throws_with("2^63", make({1L << 40, 1L << 40})));
  EXPECT_TRUE(throws_with("does not hold", make({99, 99}, {.rank_grid = {ranks, 2}})));
  EXPECT_TRUE(throws_with("sum to 99", make({99}, {.tile_extents = {{98}}})));
  EXPECT_TRUE(throws_with("periodic has 1 entries", make({99, 99}, {.periodic = {true}})));
  if (ranks == 1) return;
  EXPECT_TRUE(throws_with("rank 1 asks for", make({99 + Communicator(MPI_COMM_WORLD).rank()})));
}

TEST(Decomposition, InteriorAndRimPartitionTheTile) {
  for (const std::int64_t n : {9, 40}) {
    const Decomposition grid(MPI_COMM_WORLD, {n, n}, {.periodic = {true, false}});
    const TileSplit split = split_for_overlap(grid, {2, 2, 0});
    std::int64_t cells = split.interior.size();
    for (const Box& box : split.rim) cells += box.size();
    EXPECT_EQ(cells, grid.tile().size());
    EXPECT_EQ(split.rim.empty(), world_size() == 1);
  }
}

template <class View, class... Extents>
void expect_round_trip(const Decomposition& grid, GhostWidths ghosts, Extents... extents) {
  const Kokkos::DefaultExecutionSpace exec;
  const View view("field", extents...);
  std::vector<double> whole(grid.comm().is_root() ? grid.global_size() : 0);
  std::iota(whole.begin(), whole.end(), 1);
  scatter(exec, grid, whole, view, ghosts);

  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  const Index widths = ghosts.along(grid), first = grid.tile().begin, n = grid.global_extents();
  EXPECT_EQ(host.access(widths[0], widths[1], widths[2]), 1 + (first[0] * n[1] + first[1]) * n[2] + first[2]);
  EXPECT_EQ(std::count_if(host.data(), host.data() + host.size(), [](double v) { return v != 0; }), grid.tile().size());
  EXPECT_EQ(gather(exec, grid, view, ghosts), whole);
}

TEST(ScatterGather, RoundTripsInEachDimensionAndLayout) {
  const Decomposition line(MPI_COMM_WORLD, {1009}), plane(MPI_COMM_WORLD, {37, 53}), cube(MPI_COMM_WORLD, {11, 13, 17});
  expect_round_trip<Kokkos::View<double*>>(line, 3, line.tile().extent(0) + 6);
  expect_round_trip<Kokkos::View<double**, Kokkos::LayoutLeft>>(plane, {1, 2}, plane.tile().extent(0) + 2,
                                                                plane.tile().extent(1) + 4);
  expect_round_trip<Kokkos::View<double***, Kokkos::LayoutRight>>(cube, {0, 1, 2}, cube.tile().extent(0),
                                                                  cube.tile().extent(1) + 2, cube.tile().extent(2) + 4);
  EXPECT_TRUE(throws_with("1 values were given for 1009", [&] { scatter<double>(line, std::vector{1.0}); }));
}

}  // namespace
}  // namespace keel
