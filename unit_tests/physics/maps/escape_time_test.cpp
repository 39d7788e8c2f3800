#include <complex>
#include <fstream>
#include <keel/physics/maps/in_pieces.hpp>
#include <numbers>
#include <random>

#include "maps_support.hpp"

namespace keel::maps::test {
namespace {

template <class System, class T>
std::vector<int> counted(const System& system, const std::vector<T>& xs, const std::vector<T>& ys, EscapeRule rule,
                         std::int64_t largest_piece = 1 << 20, int ranks = 1) {
  std::vector<int> counts(xs.size() * ys.size(), -1);
  const auto place = [&](const EscapePiece& piece) {
    for (std::int64_t k = 0; k < piece.rows.count; ++k) {
      std::copy_n(piece.counts.data() + k * xs.size(), xs.size(), counts.data() + piece.rows[k] * xs.size());
    }
  };
  for (int rank = 0; rank < ranks; ++rank) {
    escape_time_in_pieces(Exec(), system, xs, ys, rule, Share(std::ssize(ys), largest_piece, rank, ranks), place);
  }
  return counts;
}

template <class T>
int plain_count(T x, T y, T cx, T cy, EscapeRule rule) {
  for (int i = 0; i < rule.limit; ++i) {
    if (!(std::sqrt(times(x, x) + times(y, y)) < T(rule.radius))) return i;
    y = times(2 * std::exchange(x, (times(x, x) - times(y, y)) + cx), y) + cy;
  }
  return rule.limit - 1;
}

/// A user's system: the Mandelbrot set with none of the optional members.
struct BareMandelbrot {
  double x0, y0;

  template <class Real>
  KOKKOS_FUNCTION Point<Real> start(const Point<Real>& /*c*/) const {
    return {x0, y0};
  }
  template <class Real>
  KOKKOS_FUNCTION Point<Real> operator()(const Point<Real>& z, const Point<Real>& c) const {
    return {z[0] * z[0] - z[1] * z[1] + c[0], 2 * z[0] * z[1] + c[1]};
  }
};

template <class T = double, class System>
void expect_plain_counts(const System& system, const std::vector<double>& all_x, const std::vector<double>& all_y,
                         EscapeRule rule) {
  const std::vector<T> xs(all_x.begin(), all_x.end()), ys(all_y.begin(), all_y.end());
  const std::vector<int> counts = counted(system, xs, ys, rule);
  for (std::size_t n = 0; n < counts.size(); ++n) {
    const T x = xs[n % xs.size()], y = ys[n / xs.size()];
    int expected = 0;
    if constexpr (std::is_same_v<System, Julia>) {
      expected = plain_count<T>(x, y, system.cx, system.cy, rule);
    } else {
      expected = plain_count<T>(system.x0, system.y0, x, y, rule);
    }
    ASSERT_EQ(counts[n], expected) << "at " << x << ", " << y << "; radius " << rule.radius << ", limit " << rule.limit;
  }
}

struct ReferenceGrid {
  std::vector<double> xs, ys;
  std::vector<int> counts;

  explicit ReferenceGrid(const std::string& name) {
    std::ifstream file(testing::test_file("physics/maps/data/mandelbrot_" + name + ".csv"));
    for (std::string line, cell; std::getline(file, line);) {
      std::istringstream cells(line);
      std::getline(cells, cell, ',');
      if (xs.empty()) {
        while (std::getline(cells, cell, ',')) xs.push_back(std::stod(cell));
      } else {
        ys.push_back(std::stod(cell));
        while (std::getline(cells, cell, ',')) counts.push_back(std::stoi(cell));
      }
    }
  }
};

TEST(EscapeTime, GivesTheReferenceCountsInAnyPieces) {
  const testing::CsvTable cases = reference_table("mandelbrot_cases.csv");
  for (std::size_t row = 0; row < cases.rows(); ++row) {
    const ReferenceGrid grid(cases.text("name", row));
    const EscapeRule rule{cases.number("radius", row), int(cases.number("limit", row))};
    ASSERT_EQ(double(grid.counts.size()), cases.number("nx", row) * cases.number("ny", row));
    EXPECT_EQ(counted(Mandelbrot{}, grid.xs, grid.ys, rule), grid.counts);
    EXPECT_EQ(counted(Mandelbrot{}, grid.xs, grid.ys, rule, 7, 3), grid.counts);
    EXPECT_EQ(counted(BareMandelbrot{0, 0}, grid.xs, grid.ys, rule), grid.counts);
  }
}

TEST(EscapeTime, ShortcutsChangeNoCount) {
  std::mt19937 random(7);
  std::uniform_real_distribution<double> within(-1, 1);
  constexpr std::array radii{0.4, 1.0, 1.5, 1.99, 2.0, 2.5, 100.0, 1e30};
  for (int trial = 0; trial < 160; ++trial) {
    const EscapeRule rule{radii[trial % radii.size()], int(1 + random() % (trial % 3 == 0 ? 40 : 700))};
    const double x = within(random) - 0.5, y = within(random), half = 2 * std::pow(within(random), 2);
    const std::vector<double> xs = evenly_spaced(x - half, x + half, 1 + random() % 37);
    const std::vector<double> ys = evenly_spaced(y - half, y + half, 1 + random() % 19);
    const double a = within(random), b = within(random), stretch = trial % 5 == 0 ? 4 : 1;
    expect_plain_counts(Mandelbrot{}, xs, ys, rule);
    expect_plain_counts<float>(Mandelbrot{}, xs, ys, rule);
    expect_plain_counts(Mandelbrot{a, b}, xs, ys, rule);
    expect_plain_counts(BareMandelbrot{a, b}, xs, ys, rule);
    expect_plain_counts(Julia{stretch * a, b}, xs, ys, rule);
  }
}

TEST(EscapeTime, TheKnownInteriorHoldsUpToItsMargin) {
  // Across the edges of the cardioid and the disc, at the roots of bulbs and between them.
  for (const double turn : {0.0, 0.01, 0.2, 0.25, 1 / 3.0, std::numbers::phi - 1, 0.45, 0.5}) {
    const std::complex<double> on_circle = std::polar(1.0, 2 * std::numbers::pi * turn);
    for (const auto c : {on_circle / 2.0 - on_circle * on_circle / 4.0, on_circle / 4.0 - 1.0}) {
      const auto around = [](double centre, double half) { return evenly_spaced(centre - half, centre + half, 7); };
      expect_plain_counts(Mandelbrot{}, around(c.real(), 8e-7), around(c.imag(), 8e-7), {2, 20'000});
      expect_plain_counts<float>(Mandelbrot{}, around(c.real(), 8e-3), around(c.imag(), 8e-3), {2, 5'000});
    }
  }
}

TEST(EscapeTime, CountsTheFirstEscapeOfAnOrbitThatComesBack) {
  expect_plain_counts(Mandelbrot{}, evenly_spaced(-2.001, -1.97, 200), {0, 1e-9}, {2, 300});
  expect_plain_counts(Julia{-2, 0}, evenly_spaced(-2, 2, 200), {0}, {1.999, 300});
  expect_plain_counts(Julia{-6, 0}, evenly_spaced(-3, 3, 601), {0}, {2.9, 300});
}

TEST(EscapeTime, ComparesTheRoundedRootWithTheRadius) {
  std::mt19937 random(8);
  for (int trial = 0; trial < 50; ++trial) {
    const double radius = std::uniform_real_distribution<double>(0.5, 3)(random);
    expect_plain_counts(Julia{}, evenly_spaced(radius - 1e-15, radius + 1e-15, 19), {0, 1e-8, 2e-8, 3e-8}, {radius, 2});
  }
  expect_plain_counts(Mandelbrot{}, {quiet_nan<double>, infinity<double>, 1e200, 0.3, 0}, {0}, {1e300, 100});
}

TEST(EscapeTime, CoversALargeGridOnce) {
  // Enough points for a GPU's threads to take several each.
  expect_plain_counts(Mandelbrot{}, evenly_spaced(-2, 2, 1553), evenly_spaced(-2, 1, 2039), {2, 4});
}

TEST(EscapeTime, ReachesBeyondThirtyTwoBits) {
  constexpr int side = 66'000;
  if (!is_gpu<Exec> || device_memory().free_bytes < std::int64_t{side} * side * 2) GTEST_SKIP() << "needs a large GPU";
  const std::vector<double> xs = evenly_spaced(-2, 0.3, side), ys = evenly_spaced(-1, 1, side);
  const Kokkos::View<std::uint8_t**, Kokkos::LayoutLeft> block("keel::test::block", side, side);
  const std::pair<int, int> all(0, side);
  escape_time(Exec(), Mandelbrot{}, on_device(xs), on_device(ys), {2, 30}, Kokkos::subview(block, all, all));
  const auto last_column = on_host(Kokkos::subview(block, Kokkos::ALL, side - 1));
  for (int j = 0; j < side; ++j) ASSERT_EQ(last_column(j), plain_count(0.0, 0.0, xs.back(), ys[j], {2, 30}));
}

TEST(EscapeTime, WritesOnlyItsSubviewAndRefusesMistakes) {
  const std::vector<double> xs = evenly_spaced(-2, 1, 11), ys = evenly_spaced(-1, 0.5, 6);
  const Kokkos::View<std::uint8_t**, Kokkos::LayoutLeft> block("keel::test::block", 8, 13);
  const auto run = [&](int rows, EscapeRule rule) {
    const auto counts = Kokkos::subview(block, std::pair(1, 1 + rows), std::pair(1, 12));
    escape_time(Exec(), Mandelbrot{}, on_device(xs), on_device(ys), rule, counts);
  };
  run(6, {2.5, 256});
  const auto found = on_host(block);
  for (int j = 0; j < 8; ++j) {
    for (int i = 0; i < 13; ++i) {
      const bool is_inside = j >= 1 && j < 7 && i >= 1 && i < 12;
      EXPECT_EQ(found(j, i), is_inside ? plain_count(0.0, 0.0, xs[i - 1], ys[j - 1], {2.5, 256}) : 0);
    }
  }
  EXPECT_TRUE(testing::throws_with("are 5x11, the grid needs 6x11", [&] { run(5, {}); }));
  EXPECT_TRUE(testing::throws_with("the limit is 257, not 1 to 256", [&] { run(6, {2, 257}); }));
  EXPECT_TRUE(testing::throws_with("the limit is 0", [&] { run(6, {2, 0}); }));
  EXPECT_TRUE(testing::throws_with("the radius is nan", [&] { run(6, {quiet_nan<double>, 9}); }));
  EXPECT_TRUE(counted(Mandelbrot{}, {}, ys, {}).empty());
}

}  // namespace
}  // namespace keel::maps::test
