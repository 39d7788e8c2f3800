/// The way from a launch's stored geometry to a thread.
#pragma once

#include <keel/physics/helmholtz/detail/batch_shape.hpp>
#include <keel/physics/helmholtz/detail/line_geometry.hpp>
#include <keel/physics/helmholtz/detail/lines.hpp>

namespace keel::helmholtz::detail {

/// Threads that share a cell copy its rows to scratch, in two halves around the gather, so that both wait at once.
template <class Real, class Shape, bool IsCartesian>
class BatchGeometry {
 public:
  static constexpr int rows = geometry_rows(IsCartesian ? CellKind::cartesian : CellKind::multilinear, Shape::dim, 1);
  static constexpr int scratch_size = Shape::is_shared ? rows * Shape::team_cells : 0;
  using Rows = GeometryRows<Real, Shape::is_shared ? Shape::team_cells : Shape::cells>;

  KOKKOS_FORCEINLINE_FUNCTION BatchGeometry(const Launch<Real>& launch, Place place) : place_(place) {
    const int stored_rows = IsCartesian ? rows : geometry_rows(launch.kind, Shape::dim, Shape::n - 1);
    stored_ = launch.geometry + std::int64_t(place.batch) * (stored_rows * Shape::cells) + place.cell;
    for_own_rows([&](int k, int row) {
      if (row < stored_rows) held_.at[k] = stored_[row * Shape::cells];
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION const Real* stored() const { return stored_; }

  /// The result may be read after the next barrier.
  KOKKOS_FORCEINLINE_FUNCTION Rows share(Number<Real>* scratch) const {
    for_own_rows([&](int k, int row) {
      if (row < rows) scratch[row * Shape::team_cells] = held_.at[k];
    });
    return {Shape::is_shared ? reinterpret_cast<const Real*>(scratch) : stored_};
  }

  /// Of a curved cell, the rows from the first point of a line along x on.
  KOKKOS_FORCEINLINE_FUNCTION GeometryRows<Real, Shape::cells> curved(int line) const {
    return {stored_ + line * geometry_rows(CellKind::affine, Shape::dim, 1) * Shape::cells};
  }

 private:
  static constexpr int own_rows = ceil_div(rows, Shape::parts);

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void for_own_rows(const Work& work) const {
    if constexpr (Shape::is_shared) for_registers<own_rows>([&](int k) { work(k, k * Shape::parts + place_.part); });
  }

  Place place_;
  const Real* stored_;
  Line<Real, own_rows> held_{};
};

}  // namespace keel::helmholtz::detail
