#include <gtest/gtest.h>

#include <keel/io/plot.hpp>
#include <limits>
#include <random>

#include "support/expect.hpp"

namespace keel {
namespace {

/// A plot of 100 x 50 pixels, one for each unit, whose inside can be read back.
class SmallPlot : public ::testing::Test {
 protected:
  static constexpr Rgb blank{255, 255, 254}, red{255, 0, 0};

  SmallPlot() {
    plot.raster([](int, int) { return blank; });
    for (int row = 0; row < plot.image().height(); ++row) {
      for (int column = plot.image().width() - 1; column >= 0; --column) {
        if (plot.image()(column, row) == blank) std::tie(left_, bottom_) = std::pair(column, row);
      }
    }
  }

  Rgb at(int x, int y) const { return plot.image()(left_ + x, bottom_ - y); }

  Plot plot{"title \xc3\xa9\n", {"x", 0, 100}, {"y", 0, 50}, 100, 50};

 private:
  int left_ = 0, bottom_ = 0;
};

TEST_F(SmallPlot, ALinePassesThroughItsPointsAndLeavesGaps) {
  const double gap = std::numeric_limits<double>::quiet_NaN();
  plot.line(std::array{10.5, 30.5, 50.5, 70.5, 70.5}, std::array{10.5, 20.5, gap, 20.5, 1e12}, red);
  EXPECT_EQ(at(20, 15), red);
  EXPECT_EQ(at(20, 18), blank);
  EXPECT_EQ(at(50, 20), blank);
  EXPECT_EQ(at(70, 49), red);
}

TEST_F(SmallPlot, BarsAndBandsFillTheirRanges) {
  plot.bars(std::array{0.0, 10.0, 20.0}, std::array{5.0, 30.0}, red);
  plot.band(std::array{50.0, 90.0}, std::array{10.0, 10.0}, std::array{10.0, 50.0}, red);
  EXPECT_EQ(std::pair(at(5, 4), at(5, 5)), std::pair(red, blank));
  EXPECT_EQ(std::pair(at(15, 29), at(15, 30)), std::pair(red, blank));
  EXPECT_EQ(std::pair(at(70, 28), at(70, 32)), std::pair(blend(blank, red, 0.25), blank));
  EXPECT_TRUE(testing::throws_with("1 values for 2", [&] { plot.bars(std::array{0.0}, std::array{1.0}); }));
}

TEST(Plot, TakesAnyNumbersAndDrawsOnlyInsideTheFrame) {
  using Limits = std::numeric_limits<double>;
  constexpr std::array awkward{0.0,
                               1.0,
                               1 + Limits::epsilon(),
                               -3.0,
                               Limits::denorm_min(),
                               Limits::min(),
                               1e200,
                               Limits::max(),
                               Limits::lowest(),
                               Limits::infinity(),
                               Limits::quiet_NaN()};
  std::mt19937 random(10);
  for (int trial = 0; trial < 300; ++trial) {
    std::array<double, 3> x{}, y{};
    for (double& value : x) value = awkward[random() % awkward.size()];
    for (double& value : y) value = awkward[random() % awkward.size()];
    Plot plot("", PlotAxis::covering("", std::span(x).first(2)), PlotAxis::covering("", y, 0.05), 20, 20);
    Plot untouched = plot;
    plot.line(x, y);
    plot.band(x, x, y);
    plot.bars(x, std::span(y).first(2));
    for (Plot* each : {&plot, &untouched}) each->raster([](int, int) { return Rgb{}; });
    const Image &found = plot.image(), &expected = untouched.image();
    for (int n = 0; n < found.width() * found.height(); ++n) {
      ASSERT_TRUE(found(n % found.width(), n / found.width()) == expected(n % found.width(), n / found.width()));
    }
  }
}

}  // namespace
}  // namespace keel
