#include <keel/physics/maps/in_pieces.hpp>
#include <numbers>
#include <random>

#include "maps_support.hpp"

namespace keel::maps::test {
namespace {

template <class T>
struct Swept {
  std::vector<T> orbit, exponents;
};

/// The whole of a sweep, put together from the pieces of `ranks` ranks.
template <class Map, class T, class Start>
Swept<T> swept(const Map& map, const std::vector<T>& parameters, const Start& start, SweepLength length,
               std::int64_t largest_piece = 1 << 20, int ranks = 1) {
  constexpr int dimension = detail::dimension_of<Start>;
  const std::int64_t points = std::ssize(parameters);
  Swept<T> whole{std::vector<T>(length.keep * points * dimension, -7), std::vector<T>(points, -7)};
  const auto place = [&](const SweepPiece<T>& piece) {
    const Piece& indices = piece.parameters;
    for (std::int64_t n = 0; n < std::ssize(piece.orbit); ++n) {
      const std::int64_t kept = n / dimension / indices.count, k = n / dimension % indices.count;
      whole.orbit[(kept * points + indices[k]) * dimension + n % dimension] = piece.orbit[n];
    }
    for (std::int64_t k = 0; k < std::ssize(piece.exponents); ++k) whole.exponents[indices[k]] = piece.exponents[k];
  };
  for (int rank = 0; rank < ranks; ++rank) {
    sweep_in_pieces(Exec(), map, parameters, start, length, Share(points, largest_piece, rank, ranks), place);
  }
  return whole;
}

template <class T>
void expect_plain_logistic(const std::vector<T>& rates, T start, SweepLength length) {
  const std::vector<T> orbit = swept(Logistic{}, rates, start, length).orbit;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    T x = start;
    for (std::int64_t step = 0; step < length.transient + length.keep; ++step) {
      x = times(times(rates[i], x), 1 - x);
      if (step < length.transient) continue;
      ASSERT_PRED2(is_same_number<T>, orbit[(step - length.transient) * rates.size() + i], x)
          << "r " << rates[i] << ", start " << start << ", transient " << length.transient;
    }
  }
}

TEST(Sweep, GivesTheReferenceOrbitsInAnyPieces) {
  const testing::CsvTable table = reference_table("logistic_orbits.csv");
  std::vector<double> expected;
  for (int step = 993; step <= 1000; ++step) {
    for (const double x : table.numbers(concat('x', step))) expected.push_back(x);
  }
  EXPECT_EQ(evenly_spaced(0, 4, 1000), table.numbers("r"));
  EXPECT_EQ(swept(Logistic{}, table.numbers("r"), 0.5, {992, 8}).orbit, expected);
  EXPECT_EQ(swept(Logistic{}, table.numbers("r"), 0.5, {992, 8}, 37, 3).orbit, expected);
}

TEST(Sweep, ShortcutsChangeNoBit) {
  std::mt19937 random(6);
  std::uniform_real_distribution<double> unit;
  for (int trial = 0; trial < 120; ++trial) {
    // Narrow ranges, so that whole packs and warps settle together.
    const double low = -2.1 + 6.2 * unit(random), start = trial % 8 == 0 ? -0.0 : 1.1 * unit(random) - 0.05;
    const std::vector<double> rates = evenly_spaced(low, low + std::pow(unit(random), 8), 1 + random() % 70);
    const SweepLength length{std::int64_t(random() % (trial % 2 ? 100 : 12000)), std::int64_t(1 + random() % 5)};
    expect_plain_logistic(rates, start, length);
    expect_plain_logistic(std::vector<float>(rates.begin(), rates.end()), float(start), length);
  }
}

TEST(Sweep, KeepsThePhaseOfLongCycles) {
  // Windows of period 5, 7 and 128, and chaos, which in float soon closes a cycle too.
  for (const double r : {3.739, 3.7016, 3.569913465, 3.91}) {
    for (const std::int64_t transient : {200'000, 200'029}) {
      expect_plain_logistic(std::vector{r}, 0.3, {transient, 3});
      expect_plain_logistic(std::vector{float(r)}, 0.3F, {transient, 3});
    }
  }
}

TEST(Sweep, ATinyStateGrowsAgainWhereTheMapExpands) {
  expect_plain_logistic(evenly_spaced(-1.1, 1.1, 257), 1e-18, {500, 2});
  expect_plain_logistic(std::vector{1.0, -1.0}, 0x1.8p-54, {500, 2});
}

TEST(Sweep, ReachesTheEndOfTheLongestTransientOnACycle) {
  EXPECT_EQ(swept(Logistic{}, std::vector{3.2}, 0.3, {longest_transient, 4}).orbit,
            swept(Logistic{}, std::vector{3.2}, 0.3, {1000, 4}).orbit);
}

TEST(Sweep, PeriodsDoubleAtTheReferencePoints) {
  const testing::CsvTable table = reference_table("period_doubling.csv");
  const auto period_at = [](double r) {
    const std::vector<double> orbit = swept(Logistic{}, std::vector{r}, 0.5, {400'000, 1025}).orbit;
    int period = 1;
    while (period < 1024 && std::abs(orbit[period] - orbit[0]) > 1e-10) period *= 2;
    return period;
  };
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const int period = int(table.number("period", row));
    const double superstable = table.number("r_superstable", row), doubles = table.number("r_doubles", row);
    const double nudge = 0.02 * (doubles - superstable);
    EXPECT_EQ(period_at(doubles - nudge), period);
    EXPECT_EQ(period_at(doubles + nudge), 2 * period);
    EXPECT_NEAR(swept(Logistic{}, std::vector{superstable}, 0.5, {period - 1, 1}).orbit[0], 0.5, 1e-11);
  }
}

TEST(Lyapunov, MatchesTheClosedFormsAndLnTwo) {
  const testing::CsvTable table = reference_table("lyapunov.csv");
  const std::vector<double> rates = table.numbers("r");
  const std::vector<double> exponents = swept(Logistic{}, rates, 0.3, {2000, 0, 1'000'000}).exponents;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    EXPECT_NEAR(exponents[row], table.number("exponent", row), rates[row] == 4 ? 1e-6 : 1e-12) << rates[row];
  }
  EXPECT_NEAR(swept(Logistic{}, std::vector{4.0}, 0.3, {0, 0, 1'000'000}).exponents[0], std::numbers::ln2, 1e-6);
  // The bits that every back end must give.
  EXPECT_EQ(swept(Logistic{}, std::vector{4.0}, 0.3, {0, 0, 1'000'000}).exponents[0], 0.6931465845790705);
  EXPECT_NEAR(swept(Logistic{}, std::vector{2.5F}, 0.3F, {100, 0, 100'000}).exponents[0], -std::numbers::ln2, 1e-6);
}

TEST(Lyapunov, IsTheMeanLogarithmOfTheSlopeWhateverTheNeighbours) {
  const std::vector<double> rates = evenly_spaced(0.01, 4, 101);
  const std::vector<double> exponents = swept(Logistic{}, rates, 0.3, {0, 0, 700}).exponents;
  EXPECT_EQ(swept(Logistic{}, rates, 0.3, {0, 2, 700}, 5, 3).exponents, exponents);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    double x = 0.3, sum = 0;
    for (int step = 0; step < 700; ++step) {
      x = times(times(rates[i], x), 1 - x);
      sum += std::log(std::abs(rates[i] * (1 - 2 * x)));
    }
    EXPECT_NEAR(exponents[i], sum / 700, 1e-12) << rates[i];
  }
}

TEST(Lyapunov, MarksSuperstableAndDivergentOrbits) {
  const std::vector<double> exponents = swept(Logistic{}, std::vector{2.0, 4.5}, 0.5, {0, 0, 100}).exponents;
  EXPECT_EQ(exponents[0], -infinity<double>);
  EXPECT_TRUE(std::isnan(exponents[1]));
}

TEST(Henon, MatchesAPlainLoopAndTheKnownExponent) {
  const std::vector<double> as = evenly_spaced(0.2, 1.4, 45);
  const Swept<double> found = swept(Henon{}, as, Point<double>{0.1, 0.05}, {1001, 1, 200'000});
  for (std::size_t i = 0; i < as.size(); ++i) {
    double x = 0.1, y = 0.05;
    for (int step = 0; step < 1002; ++step) y = times(0.3, std::exchange(x, (1 - times(times(as[i], x), x)) + y));
    EXPECT_EQ(found.orbit[2 * i], x);
    EXPECT_EQ(found.orbit[2 * i + 1], y);
  }
  EXPECT_NEAR(found.exponents.back(), 0.419, 0.003);
}

/// A user's map of plain numbers, with a function that packs lack.
struct SineMap {
  KOKKOS_FUNCTION double operator()(double x, double r) const { return r * std::sin(x); }
  KOKKOS_FUNCTION double tangent(double x, double r, double dx) const { return r * std::cos(x) * dx; }
};

TEST(Sweep, TakesAFunctorOfPlainNumbers) {
  const std::vector<double> rates = evenly_spaced(1.2, 2.1, 7);
  const Swept<double> found = swept(SineMap{}, rates, 1.0, {500, 1, 100});
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const double x = found.orbit[i];
    EXPECT_GT(x, 1);
    EXPECT_NEAR(x, rates[i] * std::sin(x), 1e-14);
    EXPECT_NEAR(found.exponents[i], std::log(std::abs(rates[i] * std::cos(x))), 1e-12);
  }
}

/// nvcc takes no lambda for the device in the body of a test.
std::vector<double> rotations_by_lambda(const std::vector<double>& angles) {
  const auto rotate = KOKKOS_LAMBDA(double x, double angle) { return x + angle - std::floor(x + angle); };
  return swept(rotate, angles, 0.0, {1000, 1}).orbit;
}

TEST(Sweep, TakesALambda) { EXPECT_EQ(rotations_by_lambda({0.5, 0.0625, 0.75}), (std::vector{0.5, 0.5625, 0.75})); }

TEST(Sweep, WritesOnlyItsStridedSubview) {
  const std::vector<double> as = evenly_spaced(1, 1.4, 37);
  const Point<double> start{0, 0};
  const Kokkos::View<double***, Kokkos::LayoutLeft> block("keel::test::block", 2, 5, 39);
  sweep(Exec(), Henon{}, on_device(as), start, 30, Kokkos::subview(block, 1, std::pair(1, 4), std::pair(1, 38)));
  const std::vector<double> expected = swept(Henon{}, as, start, {30, 3}).orbit;
  const auto found = on_host(block);
  for (int k = 0; k < 5; ++k) {
    for (int i = 0; i < 39; ++i) {
      const bool is_inside = k >= 1 && k < 4 && i >= 1 && i < 38;
      EXPECT_EQ(found(0, k, i), 0);
      EXPECT_EQ(found(1, k, i), is_inside ? expected[2 * ((k - 1) * 37 + i - 1)] : 0);
    }
  }
}

TEST(Sweep, FillsColumnsThatAreContiguous) {
  const std::vector<double> rates = evenly_spaced(3.5, 4, 45);
  for (const int keep : {1, 7, 8}) {
    const Kokkos::View<double**, Kokkos::LayoutLeft> orbit("keel::test::orbit", keep, rates.size());
    sweep(Exec(), Logistic{}, on_device(rates), 0.5, 30, orbit);
    const std::vector<double> expected = swept(Logistic{}, rates, 0.5, {30, keep}).orbit;
    const auto found = on_host(orbit);
    for (std::size_t n = 0; n < expected.size(); ++n) ASSERT_EQ(found(n / 45, n % 45), expected[n]);
  }
}

TEST(Sweep, TakesNoParametersAndRefusesMistakes) {
  using Orbit = Kokkos::View<double**>;
  const auto run = [](std::size_t points, std::int64_t transient, const Orbit& orbit) {
    sweep(Exec(), Logistic{}, on_device(std::vector(points, 3.0)), 0.5, transient, orbit);
  };
  EXPECT_NO_THROW(run(0, 10, Orbit("keel::test::orbit", 4, 0)));
  EXPECT_TRUE(testing::throws_with("4 columns for 3 parameters", [&] { run(3, 0, Orbit("keel::test::orbit", 3, 4)); }));
  EXPECT_TRUE(testing::throws_with("transient is -1", [&] { run(3, -1, Orbit("keel::test::orbit", 1, 3)); }));
  EXPECT_TRUE(testing::throws_with("from -5 steps", [] { swept(Logistic{}, std::vector{3.0}, 0.5, {0, 1, -5}); }));
}

}  // namespace
}  // namespace keel::maps::test
