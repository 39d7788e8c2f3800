#pragma once

#include <keel/core/backend.hpp>
#include <keel/parallel/halo_options.hpp>

namespace keel::detail {

/// A View of a tile without its type: leading component axes, then the grid's axes with their ghost layers.
class TileLayout {
 public:
  template <class View>
  explicit TileLayout(const View& view) : rank_(int(View::rank)) {
    for (int axis = 0; axis < rank_; ++axis) {
      extents_[axis] = std::int64_t(view.extent(axis));
      strides_[axis] = std::int64_t(view.stride(axis));
    }
  }

  /// Throws unless the View is this rank's tile of `grid` with `widths` ghost layers. `what` leads the message.
  void require_tile(const Decomposition& grid, const Index& widths, const std::string& what) const;

  /// The strides along the grid's axes.
  Index grid_strides(const Decomposition& grid) const;

  /// For each component, in row-major order, the offset of the tile's first own cell.
  std::vector<std::int64_t> component_origins(const Decomposition& grid, const Index& widths) const;

  /// How many consecutive components lie closer together than any two cells do, evenly spaced; at least 1.
  std::int64_t interleaved_components(const Decomposition& grid) const;

  /// As in "3x68x68 with strides 4624, 68, 1".
  std::string describe() const;

  bool operator==(const TileLayout&) const = default;

 private:
  int rank_;
  std::array<std::int64_t, 8> extents_{}, strides_{};
};

template <class Exec, class View>
constexpr void require_accessible() {
  static_assert(Kokkos::is_view<View>::value, "keel: a field is a Kokkos::View");
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "keel: the execution space cannot reach the View's memory");
}

}  // namespace keel::detail
