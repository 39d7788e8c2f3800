#include <keel/parallel/global_reduce.hpp>
#include <keel/parallel/halo_exchange.hpp>
#include <numeric>
#include <random>

#include "support/expect.hpp"
#include "support/ranks.hpp"

namespace keel {
namespace {

using testing::throws_with;
using Kind = Boundary::Kind;

/// A random grid and halo, with fields in one strided View of (component, grid axes...).
template <class T, int dimensions>
class HaloTrial {
  using Data = std::conditional_t<dimensions == 1, T**, std::conditional_t<dimensions == 2, T***, T****>>;
  static constexpr int components = 2;

 public:
  HaloTrial(unsigned seed, double fixed_value) : random_(seed), grid(random_grid()) {
    options.widths = {pick(4), pick(4), pick(4)};
    options.corners = pick(3) > 0;
    options.boundaries.resize(components);
    const Boundary kinds[]{Boundary::untouched(), Boundary::reflecting(1), Boundary::reflecting(-1),
                           Boundary::zero_gradient()};
    for (Boundaries& sides : options.boundaries) {
      for (int side = 0; side < 6; ++side) {
        sides.set(side / 2, Side(side % 2), pick(5) == 0 ? Boundary::fixed(fixed_value * (side + 1)) : kinds[pick(4)]);
      }
    }
    widths = options.widths.along(grid);
    choose_layout();
  }

  /// Calls `visit(component, local index, host value)` for own and ghost cells.
  template <class Visit>
  void for_each_cell(const Visit& visit) {
    auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, storage_);
    const Kokkos::View<Data, Kokkos::LayoutStride, Kokkos::HostSpace> values(host.data(), layout_);
    Index at;
    for (int c = 0; c < components; ++c) {
      for (at[0] = -widths[0]; at[0] < grid.tile().extent(0) + widths[0]; ++at[0]) {
        for (at[1] = -widths[1]; at[1] < grid.tile().extent(1) + widths[1]; ++at[1]) {
          for (at[2] = -widths[2]; at[2] < grid.tile().extent(2) + widths[2]; ++at[2]) {
            visit(c, at, values.access(c, at[0] + widths[0], at[1] + widths[1], at[2] + widths[2]));
          }
        }
      }
    }
    Kokkos::deep_copy(storage_, host);
  }

  auto view() const { return Kokkos::View<Data, Kokkos::LayoutStride>(storage_.data(), layout_); }

  bool is_ghost(const Index& local, int axis) const {
    return local[axis] < 0 || local[axis] >= grid.tile().extent(axis);
  }
  int ghost_axes(const Index& local) const { return is_ghost(local, 0) + is_ghost(local, 1) + is_ghost(local, 2); }

  /// Own cells, and the ghost cells that are the caller's to fill.
  bool is_callers(int component, const Index& local) const {
    for (int axis = 0; axis < dimensions; ++axis) {
      const auto boundary = boundary_at(component, grid.to_global(local), axis);
      if (is_ghost(local, axis) && !(boundary && boundary->kind == Kind::untouched)) return false;
    }
    return true;
  }

  /// The value at any index of the whole grid, as if its axes were extended one after another.
  T expected(int component, Index global) const {
    T sign = 1;
    for (int axis = dimensions - 1; axis >= 0; --axis) {
      const std::int64_t n = grid.global_extents()[axis];
      std::int64_t& i = global[axis];
      if (grid.is_periodic(axis)) i = (i + n) % n;
      const Boundary boundary = boundary_at(component, global, axis).value_or(Boundary::untouched());
      if (boundary.kind == Kind::fixed) return sign * T(boundary.value);
      if (boundary.kind == Kind::zero_gradient) i = i < 0 ? 0 : n - 1;
      if (boundary.kind == Kind::reflecting) {
        i = i < 0 ? -1 - i : 2 * n - 1 - i;
        sign *= T(boundary.value);
      }
    }
    return sign *
           T((((global[2] + 4) * 64 + global[1] + 4) * (dimensions == 1 ? 0 : 256) + global[0] + 4) * 2 + component);
  }

 private:
  int pick(int count) { return int(random_() % count); }

  std::optional<Boundary> boundary_at(int component, const Index& global, int axis) const {
    if (grid.is_periodic(axis) || (global[axis] >= 0 && global[axis] < grid.global_extents()[axis]))
      return std::nullopt;
    return options.boundaries[component].at(axis, global[axis] < 0 ? Side::low : Side::high);
  }

  /// Any factoring of the ranks, with tiles of three cells or more.
  Decomposition random_grid() {
    DecompositionOptions choice{.rank_grid = std::vector(dimensions, 1)};
    for (int left = testing::world_size(), factor = 2; left > 1; ++factor) {
      for (; left % factor == 0; left /= factor) choice.rank_grid[pick(dimensions)] *= factor;
    }
    std::vector<std::int64_t> cells;
    for (int axis = 0; axis < dimensions; ++axis) {
      cells.push_back(3 * choice.rank_grid[axis] + pick(axis == 0 ? 200 : 20));
      choice.periodic.push_back(pick(2) == 0);
    }
    return {MPI_COMM_WORLD, cells, choice};
  }

  /// Any order of the axes in memory, left and right among them, with or without gaps.
  void choose_layout() {
    std::vector<int> order(dimensions + 1);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    std::size_t stride = 1 + pick(2);
    for (const int axis : order) {
      layout_.dimension[axis] = axis == 0 ? components : grid.tile().extent(axis - 1) + 2 * widths[axis - 1];
      layout_.stride[axis] = stride;
      stride *= layout_.dimension[axis] + pick(2);
    }
    storage_ = Kokkos::View<T*>("fields", stride);
  }

  std::mt19937 random_;
  Kokkos::LayoutStride layout_;
  Kokkos::View<T*> storage_;

 public:
  Decomposition grid;
  HaloOptions options;
  Index widths{};
};

template <class T, int dimensions>
void expect_index_codes(unsigned seed) {
  const T unset = -7;
  HaloTrial<T, dimensions> trial(seed, 11);
  trial.for_each_cell([&](int c, const Index& at, T& value) {
    value = trial.is_callers(c, at) ? trial.expected(c, trial.grid.to_global(at)) : unset;
  });
  const Kokkos::DefaultExecutionSpace exec;
  HaloExchange halo(exec, trial.grid, trial.options, trial.view());
  halo.exchange(exec, trial.view());
  int wrong = 0;
  trial.for_each_cell([&](int c, const Index& at, T& value) {
    const bool is_filled = trial.options.corners || trial.ghost_axes(at) < 2 || trial.is_callers(c, at);
    wrong += value != (is_filled ? trial.expected(c, trial.grid.to_global(at)) : unset);
  });
  EXPECT_EQ(wrong, 0) << dimensions << "D, seed " << seed;
}

TEST(Halo, FillsIndexCodedFields) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    expect_index_codes<int, 1>(seed);
    expect_index_codes<double, 2>(seed);
    expect_index_codes<float, 3>(seed);
  }
}

/// For any x without ghosts and any y, exchange(x) . y = x . add_to_owners(y). Small integers keep it exact.
template <int dimensions>
void expect_adjoint(unsigned seed) {
  HaloTrial<double, dimensions> trial(seed, 0);
  const Kokkos::DefaultExecutionSpace exec;
  HaloExchange halo(exec, trial.grid, trial.options, trial.view());
  std::mt19937 random(seed + 1000 * trial.grid.comm().rank());
  std::vector<double> x, y;
  trial.for_each_cell([&](int, const Index& at, double& value) {
    value = x.emplace_back(trial.ghost_axes(at) == 0 ? double(random() % 1000) : 0);
  });
  halo.exchange(exec, trial.view());
  double forward = 0, backward = 0;
  trial.for_each_cell([&](int, const Index&, double& value) {
    forward += value * y.emplace_back(double(random() % 1000));
    value = y.back();
  });
  halo.add_to_owners(exec, trial.view());
  std::size_t k = 0;
  trial.for_each_cell([&](int, const Index&, double& value) { backward += x[k++] * value; });
  EXPECT_EQ(global_sum(trial.grid.comm(), forward - backward), 0) << dimensions << "D, seed " << seed;
}

TEST(Halo, AddingToOwnersIsTheAdjointOfTheExchange) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    expect_adjoint<1>(seed);
    expect_adjoint<2>(seed);
    expect_adjoint<3>(seed);
  }
}

class PlaneHalo : public ::testing::Test {
 protected:
  using Left = Kokkos::View<double**, Kokkos::LayoutLeft>;
  using Right = Kokkos::View<double**, Kokkos::LayoutRight>;

  template <class View>
  View field(double value, int width = 1) const {
    View view("field", grid.tile().extent(0) + 2 * width, grid.tile().extent(1) + 2 * width);
    const auto own = [&](int axis) { return std::pair<int, int>(width, width + grid.tile().extent(axis)); };
    Kokkos::deep_copy(Kokkos::subview(view, own(0), own(1)), value);
    return view;
  }

  template <class View>
  static bool is_filled_with(const View& view, double value) {
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
    return std::count(host.data(), host.data() + host.size(), value) == std::int64_t(host.size());
  }

  Kokkos::DefaultExecutionSpace exec;
  Decomposition grid{MPI_COMM_WORLD, {19, 23}, {.periodic = {true, true}}};
};

TEST_F(PlaneHalo, SeveralViewsShareOneMessageAndMayBeSwapped) {
  const auto a = field<Left>(1), other = field<Left>(3);
  const auto b = field<Right>(2);
  HaloExchange halo(exec, grid, {}, a, b);
  halo.exchange(exec, other, b);
  EXPECT_TRUE(is_filled_with(other, 3));
  EXPECT_TRUE(is_filled_with(b, 2));
  EXPECT_FALSE(is_filled_with(a, 1));
  EXPECT_EQ(int(halo.links().size()), std::min(grid.rank_grid()[0], 3) * std::min(grid.rank_grid()[1], 3) - 1);
}

TEST_F(PlaneHalo, TwoExchangesCanBeInFlightAndFinishInAnyOrder) {
  const auto a = field<Left>(1);
  const auto b = field<Right>(2, 2);
  HaloExchange first(exec, grid, {}, a), second(exec, grid, {.widths = 2}, b);
  first.start(exec, a);
  second.start(exec, b);
  EXPECT_TRUE(throws_with("in flight", [&] { first.start(exec, a); }));
  second.finish(exec);
  first.finish(exec);
  EXPECT_TRUE(throws_with("nothing was started", [&] { first.finish(exec); }));
  EXPECT_TRUE(is_filled_with(a, 1));
  EXPECT_TRUE(is_filled_with(b, 2));
}

TEST_F(PlaneHalo, MistakesNameTheSizes) {
  const auto a = field<Left>(1), wide = field<Left>(1, 2);
  const bool is_last = grid.comm().rank() == grid.comm().size() - 1;
  EXPECT_TRUE(throws_with("with its ghost layers is", [&] { HaloExchange(exec, grid, {}, is_last ? wide : a); }));
  EXPECT_TRUE(throws_with("boundaries for 2 fields", [&] { HaloExchange(exec, grid, {.boundaries = {{}, {}}}, a); }));
  EXPECT_TRUE(throws_with("1 or -1", [&] { HaloExchange(exec, grid, {.boundaries = {Boundary::reflecting(2)}}, a); }));
  HaloExchange halo(exec, grid, {}, a);
  EXPECT_TRUE(throws_with("at set-up it was", [&] { halo.exchange(exec, wide); }));
  EXPECT_TRUE(throws_with("2 Views were passed", [&] { halo.exchange(exec, a, a); }));
}

TEST(Halo, ATileNarrowerThanItsHaloIsAnErrorOnEveryRank) {
  // Only the last tile is too narrow.
  const int ranks = testing::world_size();
  const Decomposition grid(MPI_COMM_WORLD, {3 * ranks - 1});
  const Kokkos::View<double*> field("field", grid.tile().extent(0) + 6);
  EXPECT_TRUE(throws_with(concat("rank ", ranks - 1, " is narrower than its halo: it has 2 cells along axis 0 for 3"),
                          [&] { HaloExchange(Kokkos::DefaultExecutionSpace{}, grid, {.widths = 3}, field); }));
}

}  // namespace
}  // namespace keel
