/// Which entries of a View count, and which of its axes give separate results.
#pragma once

#include <keel/core/backend.hpp>
#include <vector>

namespace keel {

/// A (2, 3, nx, ny, nz) View with two ghost layers has `{.outer_axes = 2, .ghosts = {2}}`, and gives six results.
struct FieldAxes {
  /// The first axes, which lie outside the grid. Results are numbered along them with the last one fastest.
  int outer_axes = 0;
  /// The layers left out at both ends of the grid's axes: none, one width for all, or one for each.
  std::vector<int> ghosts{};
  /// The last axes, as in (nx, ny, 3), which lie outside the grid too and are numbered after the first.
  int trailing_axes = 0;
};

namespace detail {

inline constexpr int max_view_rank = 8;

struct StridedAxis {
  std::int64_t extent = 1, stride = 0;
};

struct AxisList {
  StridedAxis axes[max_view_rank + 1];
  int count = 0;

  void push(const StridedAxis& axis) { axes[count++] = axis; }
  StridedAxis& operator[](int k) { return axes[k]; }
  KOKKOS_FORCEINLINE_FUNCTION const StridedAxis& operator[](int k) const { return axes[k]; }

  /// The product of the extents.
  std::int64_t size() const;

  /// As in "64x64x32".
  std::string text() const;

  /// Where entry `index` lies, if the axes from `first` on are counted through with the earliest fastest.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset_of(unsigned index, int first = 0) const {
    std::int64_t offset = 0;
    KEEL_NO_UNROLL
    for (int k = first; k < count && index != 0; ++k) {
      const unsigned extent = axes[k].extent, rest = index / extent;
      offset += (index - rest * extent) * axes[k].stride;
      index = rest;
    }
    return offset;
  }
};

template <class View>
AxisList axes_of(const View& view) {
  AxisList list;
  for (int k = 0; k < int(View::rank); ++k) list.push({std::int64_t(view.extent(k)), std::int64_t(view.stride(k))});
  return list;
}

/// The axes of `grid` in the order of the leader's strides, without those of one point, and joined where both the
/// leader and the follower are contiguous.
AxisList simplified(const AxisList& grid, const AxisList& leader, const AxisList& follower);

/// A field without its ghosts, in offsets from the View's first entry.
struct FieldLayout {
  std::int64_t origin = 0;
  /// The last axis first, so that `offset_of` takes a result's number.
  AxisList outer{};
  AxisList grid{};

  /// Throws an InputError that starts with `caller` if `axes` do not fit the View's.
  static FieldLayout of(const AxisList& view, const FieldAxes& axes, const char* caller);

  /// How many consecutive results are best read together.
  std::int64_t interleaved() const;
};

template <class Exec, class View>
constexpr void check_field_type() {
  static_assert(Kokkos::is_view<View>::value, "keel: a field is a Kokkos::View");
  using Real = typename View::non_const_value_type;
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>, "keel: a field holds float or double");
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "keel: the execution space cannot read the field's memory");
}

}  // namespace detail
}  // namespace keel
