#include <gtest/gtest.h>

#include <keel/core/backend.hpp>
#include <keel/core/normal_math.hpp>

namespace keel {
namespace {

/// Every float in [1, 4), scaled by a power of four. Rounding the double result once more is exact for these.
int count_misrounded(float scale) {
  int wrong = 0;
  Kokkos::parallel_reduce(
      "test::normal_math", 1 << 24,
      KOKKOS_LAMBDA(int k, int& count) {
        const float x = scale * bit_cast<float>(0x3f800000 + k);
        const Pack<float, 1> pack = x;
        count +=
            reciprocal_of_normal(pack)[0] != float(1 / double(x)) || sqrt_of_normal(pack)[0] != float(sqrt(double(x)));
      },
      wrong);
  return wrong;
}

TEST(NormalMath, IsCorrectlyRoundedForEveryMantissa) {
  for (const float scale : {0x1p-98F, 1.0F, 0x1p96F}) EXPECT_EQ(count_misrounded(scale), 0) << scale;
}

}  // namespace
}  // namespace keel
