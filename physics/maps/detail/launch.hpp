#pragma once

#include <keel/core/backend.hpp>

namespace keel::maps::detail {

/// Orbits differ in cost a thousandfold, so host threads take the next items as they become free.
template <class Exec>
auto uneven_range(const Exec& exec, std::int64_t count) {
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Kokkos::Schedule<Kokkos::Dynamic>>;
  return lightweight(Policy(exec, 0, count));
}

template <class Exec, class... Views>
inline constexpr bool can_access = std::conjunction_v<
    std::bool_constant<bool(Kokkos::SpaceAccessibility<Exec, typename Views::memory_space>::accessible)>...>;

}  // namespace keel::maps::detail
