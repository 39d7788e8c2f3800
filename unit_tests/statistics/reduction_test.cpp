#include <keel/core/reduction.hpp>
#include <support/expect.hpp>

#include "samples.hpp"

namespace keel {
namespace {

using testing::bits;
using testing::Exec;
using testing::throws_with;
using Cube = Kokkos::View<double***, Kokkos::LayoutRight>;

struct ValueAt {
  Cube cube;
  KOKKOS_FUNCTION double operator()(int i, int j, int k) const { return cube(i, j, k); }
};

auto every_operation(const Cube& cube, const GridPoints<3>& points) {
  const ValueAt value{cube};
  return Reduction(Exec(), points, reduce::sum("sum", value),
                   reduce::group("others", reduce::avg("avg", value), reduce::prod("prod", value),
                                 reduce::group("range", reduce::min("min", value), reduce::max("max", value))));
}

std::string reduced_text(const std::vector<double>& values) {
  const testing::DeviceField<Cube> field(values, 1, values.size(), 1);
  return concat(every_operation(field.view, interior(field.view))(Exec()));
}

TEST(Reduction, GivesResultsByNameInTheCallersGroups) {
  EXPECT_EQ(reduced_text({2, -3, 7}), "sum 6, others {avg 2, prod -42, range {min -3, max 7}}");
}

TEST(Reduction, NoPointsAndNonFiniteValuesHaveDefinedResults) {
  EXPECT_EQ(reduced_text({}), "sum 0, others {avg nan, prod 1, range {min inf, max -inf}}");
  EXPECT_EQ(reduced_text({1, quiet_nan<double>, 2}), "sum nan, others {avg nan, prod nan, range {min nan, max nan}}");
  EXPECT_EQ(reduced_text({1, -infinity<double>}), "sum -inf, others {avg -inf, prod -inf, range {min -inf, max 1}}");
  EXPECT_EQ(reduced_text({-0.0, 0.0, -0.0}), "sum 0, others {avg 0, prod 0, range {min 0, max 0}}");
}

TEST(Reduction, AProductDoesNotOverflowOnTheWay) {
  std::vector<double> values(3000, 0x1p900);
  values.resize(6000, 0x1p-900);
  values.push_back(3);
  EXPECT_NE(reduced_text(values).find("prod 3,"), std::string::npos);
}

TEST(Reduction, RandomGridsInEitherOrderHaveTheBitsOfALoop) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    std::array<int, 3> extents{};
    for (int& extent : extents) extent = 4 + int(random() % 8);
    extents[trial % 3] += int(random() % 1500);
    const auto values = testing::scattered_values(random, extents[0] * extents[1] * extents[2], -100, 20);
    const testing::DeviceField<Cube> field(values, extents[0], extents[1], extents[2]);
    GridPoints<3> points = interior(field.view, {1, 0, 2});
    points.first_axis_is_fastest = trial % 2;
    Statistics loop;
    for (int row = extents[1]; row < (extents[0] - 1) * extents[1]; ++row) {
      for (int k = 2; k < extents[2] - 2; ++k) loop.add(values[row * extents[2] + k]);
    }
    if (loop.is_empty()) continue;
    const Summary expected = loop.summary();
    const ReductionResults results = every_operation(field.view, points)(Exec());
    EXPECT_EQ(bits(results["sum"].value()), bits(expected.sum));
    EXPECT_EQ(bits(results["others"]["avg"].value()), bits(expected.mean));
    EXPECT_EQ(results["others"]["range"]["min"].value(), expected.min);
    EXPECT_EQ(results["others"]["range"]["max"].value(), expected.max);
  }
}

TEST(Reduction, WritesToTheDeviceCallsBackAndMergesOverTime) {
  const Exec exec;
  const testing::DeviceField<Cube> field({1, 2, 3, 4}, 1, 2, 2);
  auto reduction = every_operation(field.view, interior(field.view));
  const Kokkos::View<double*> on_device("test::results", reduction.size);
  reduction.into(exec, on_device);
  const auto numbers = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), on_device);
  EXPECT_EQ(std::vector(numbers.data(), numbers.data() + 5), (std::vector<double>{10, 2.5, 24, 1, 4}));
  EXPECT_EQ(reduction(exec, [](const ReductionResults& results) { return 2 * results["sum"].value(); }), 20);

  auto over_time = reduction.partial(exec);
  Kokkos::deep_copy(field.view, 0.5);
  over_time.merge(reduction.partial(exec));
  EXPECT_EQ(concat(reduction.results_of(over_time)), "sum 12, others {avg 1.5, prod 1.5, range {min 0.5, max 4}}");
}

TEST(Reduction, NamesMistakes) {
  const Cube cube("test::cube", 2, 2, 2);
  auto reduction = every_operation(cube, interior(cube));
  EXPECT_TRUE(throws_with("no result \"mass\" among {sum, others}", [&] { reduction(Exec())["mass"]; }));
  EXPECT_TRUE(throws_with("\"others\" is a group", [&] { reduction(Exec())["others"].value(); }));
  EXPECT_TRUE(
      throws_with("5 contiguous results", [&] { reduction.into(Exec(), Kokkos::View<double*>("test::few", 4)); }));
  EXPECT_TRUE(throws_with("axis 1 runs from 2 to 1", [&] { every_operation(cube, {{0, 2, 0}, {2, 1, 2}}); }));
  EXPECT_TRUE(throws_with("too large", [&] { every_operation(cube, {{}, {1 << 30, 1 << 30, 1 << 30}}); }));
  const auto term = reduce::sum("a", ValueAt{cube});
  EXPECT_TRUE(throws_with("\"a\" is used twice", [&] { reduce::group("g", term, term); }));
}

}  // namespace
}  // namespace keel
