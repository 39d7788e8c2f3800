#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <keel/core/backend.hpp>
#include <vector>

#include "support/expect.hpp"
#include "support/reference.hpp"

namespace keel::maps::test {

using Exec = Kokkos::DefaultExecutionSpace;

inline testing::CsvTable reference_table(const std::string& name) {
  return testing::CsvTable(testing::test_file("physics/maps/data/" + name));
}

template <class T>
Kokkos::View<const T*> on_device(const std::vector<T>& values) {
  return copy_to_device(Exec(), "keel::test::input", values);
}

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

/// For plain loops that round as the manual says, by other means than Keel's packs.
template <class T>
T times(T a, T b) {
  const volatile T product = a * b;
  return product;
}

/// Back ends differ in the bits of a NaN.
template <class T>
bool is_same_number(T a, T b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

}  // namespace keel::maps::test
