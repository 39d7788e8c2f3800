#include <gtest/gtest.h>

#include <keel/core/backend.hpp>
#include <keel/core/lane_range.hpp>
#include <random>

namespace keel {
namespace {

template <class P>
class PackTest : public ::testing::Test {};
using PackTypes = ::testing::Types<Pack<float>, Pack<double>, StrictPack<float>, StrictPack<double, 1>>;
TYPED_TEST_SUITE(PackTest, PackTypes);

TYPED_TEST(PackTest, EachLaneEqualsTheScalarOperation) {
  using P = TypeParam;
  using T = typename P::value_type;
  std::mt19937 random(1);
  std::uniform_real_distribution<T> uniform(-4, 4);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<T> values(2 * P::width + 1), stored(P::width + 1);
    for (T& value : values) value = uniform(random);
    const P a = P::load(&values[1]), b = P::load(&values[1 + P::width]);
    (a / b).store(&stored[1]);
    bool any_less = false, all_less = true;
    for (int lane = 0; lane < P::width; ++lane) {
      const T x = values[1 + lane], y = values[1 + P::width + lane];
      EXPECT_EQ(stored[1 + lane], x / y);
      EXPECT_EQ((a - 2 * b)[lane], x - 2 * y);
      EXPECT_EQ(sqrt(abs(a))[lane], std::sqrt(std::abs(x)));
      EXPECT_EQ(fma(a, b, 1)[lane], std::fma(x, y, T(1)));
      EXPECT_EQ(min(a, b)[lane], std::min(x, y));
      EXPECT_EQ(max(a, 0)[lane], std::max(x, T(0)));
      EXPECT_EQ(select((a < b) & !(a > 0), a, -b)[lane], x < y && x <= 0 ? x : -y);
      EXPECT_GE(largest_lane(a), x);
      any_less |= x < y;
      all_less &= x < y;
    }
    EXPECT_EQ(any(a < b), any_less);
    EXPECT_EQ(all(a < b), all_less);
  }
}

TYPED_TEST(PackTest, ARangeOfLanesLeavesTheOthersAlone) {
  using P = TypeParam;
  using T = typename P::value_type;
  for (int first = 0; first < P::width; ++first) {
    for (int end = first + 1; end <= P::width; ++end) {
      std::vector<T> stored(P::width);
      store_lanes(P(7), {first, end}, stored.data());
      for (int lane = 0; lane < P::width; ++lane) {
        EXPECT_EQ(stored[lane], lane >= first && lane < end ? 7 : 0);
        EXPECT_EQ(select(lanes_in<T, P::width>({first, end}), P(7), P(0))[lane], stored[lane]);
      }
    }
  }
}

/// (1 + e)(1 - e) - 1 is 0 when the product is rounded, and -e^2 when it is fused.
double strict_residual_on_device(double e) {
  double residual = 0;
  Kokkos::parallel_reduce(
      "test::strict", 1, KOKKOS_LAMBDA(int, double& sum) { sum += (StrictPack<double>(1 + e) * (1 - e) - 1)[0]; },
      residual);
  return residual;
}

TEST(StrictPack, NeverFuses) {
  const volatile double e = 0x1p-30;
  EXPECT_EQ(strict_residual_on_device(e), 0.0);
}

}  // namespace
}  // namespace keel
