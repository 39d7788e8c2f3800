/// Seeded data for the tests of sums and statistics.
#pragma once

#include <cmath>
#include <cstdint>
#include <keel/core/math.hpp>
#include <random>
#include <vector>

namespace keel::testing {

inline std::uint64_t bits(double value) { return bit_cast<std::uint64_t>(value); }

/// Values of both signs with exponents from `lowest` to `highest`. A quarter have few digits, which makes ties.
inline std::vector<double> scattered_values(std::mt19937_64& random, std::size_t count, int lowest, int highest) {
  std::vector<double> values(count);
  for (double& value : values) {
    const int digits = random() % 4 == 0 ? 1 + int(random() % 4) : 53;
    const auto mantissa = double(random() >> (64 - digits));
    const int exponent = lowest + int(random() % (highest - lowest + 1));
    value = std::ldexp(random() % 2 ? mantissa : -mantissa, exponent - digits);
  }
  return values;
}

}  // namespace keel::testing
