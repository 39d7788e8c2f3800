/// Seeded data and comparisons for the tests of sums and statistics.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <keel/core/error.hpp>
#include <keel/core/statistics.hpp>
#include <random>
#include <vector>

namespace keel::testing {

using Exec = Kokkos::DefaultExecutionSpace;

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

/// One value at a time, on the host.
inline Statistics statistics_of(const std::vector<double>& values) {
  Statistics statistics;
  for (const double value : values) statistics.add(value);
  return statistics;
}

/// Every bit of a summary.
inline std::string text(const Summary& s) {
  const std::array numbers{s.sum, s.mean, s.variance, s.min, s.max, s.abs_min, s.abs_max};
  std::ostringstream out;
  out << s.count << ' ' << s.nan_count << ' ' << s.inf_count << std::hexfloat;
  for (const double number : numbers) out << ' ' << number;
  return out.str();
}

inline std::string text(const Statistics& s) { return text(s.summary()) + " | " + text(s.summary(NonFinite::skip)); }

/// The values on the device, as a View of the given layout or extents, with the allocation that it refers to.
template <class View>
struct DeviceField {
  Kokkos::View<typename View::value_type*> storage;
  View view;

  template <class... Shape>
  explicit DeviceField(const std::vector<double>& values, Shape... shape)
      : storage(copy_to_device(Exec(), "test::field",
                               std::vector<typename View::value_type>(values.begin(), values.end()))),
        view(storage.data(), shape...) {}
};

}  // namespace keel::testing
