#include <keel/physics/maps/transform.hpp>
#include <numeric>

#include "maps_support.hpp"

namespace keel::maps::test {
namespace {

struct HalfOf {
  KOKKOS_FUNCTION double operator()(double value) const { return value / 2; }
};

template <class View, class... Extents>
View numbered(Extents... extents) {
  const View view("keel::test::numbered", extents...);
  const auto host = Kokkos::create_mirror_view(view);
  std::iota(host.data(), host.data() + host.size(), 1);
  Kokkos::deep_copy(view, host);
  return view;
}

TEST(Transform, WorksInPlaceOnAnyLength) {
  for (const int length : {0, 1, 5, 4097, 10'007}) {
    const auto values = numbered<Kokkos::View<double*>>(length);
    transform(Exec(), HalfOf{}, values, values);
    const auto found = on_host(values);
    for (int i = 0; i < length; ++i) ASSERT_EQ(found(i), (i + 1) / 2.0);
  }
}

template <class OutputLayout>
void expect_subviews_to_match(std::pair<int, int> middle) {
  const auto input = numbered<Kokkos::View<int***, Kokkos::LayoutRight>>(3, 6, 7);
  const Kokkos::View<double***, OutputLayout> output("keel::test::output", 3, 6, 7);
  transform(Exec(), HalfOf{}, Kokkos::subview(input, Kokkos::ALL, middle, Kokkos::ALL),
            Kokkos::subview(output, Kokkos::ALL, middle, Kokkos::ALL));
  const auto found = on_host(output);
  for (int n = 0; n < 3 * 6 * 7; ++n) {
    const int j = n / 7 % 6;
    ASSERT_EQ(found(n / 42, j, n % 7), j >= middle.first && j < middle.second ? (n + 1) / 2.0 : 0);
  }
}

TEST(Transform, MatchesIndicesAcrossLayoutsAndStrides) {
  for (const auto& middle : {std::pair(0, 6), std::pair(1, 5), std::pair(2, 3), std::pair(2, 2)}) {
    expect_subviews_to_match<Kokkos::LayoutRight>(middle);
    expect_subviews_to_match<Kokkos::LayoutLeft>(middle);
  }
}

TEST(Transform, RefusesOtherExtents) {
  const Kokkos::View<double*> three("keel::test::three", 3), four("keel::test::four", 4);
  EXPECT_TRUE(testing::throws_with("is 3 in the input and 4", [&] { transform(Exec(), HalfOf{}, three, four); }));
}

}  // namespace
}  // namespace keel::maps::test
