/// The way from the vectors to a batch's scratch and back.
#pragma once

#include <keel/physics/helmholtz/detail/batch_shape.hpp>
#include <keel/physics/helmholtz/detail/lane_access.hpp>
#include <keel/physics/helmholtz/detail/lines.hpp>

namespace keel::helmholtz::detail {

/// Gathers the unknowns of a thread's columns, and scatters its results. A GPU holds them in registers, and the host in
/// the first field of scratch, which is also where hanging nodes are resolved.
template <class Real, class Shape>
class BatchAccess {
  static constexpr int Dim = Shape::dim, N = Shape::n, width = Number<Real>::width;
  static constexpr int nodes = tensor_size(N, Dim), held = is_gpu<Exec> ? Shape::own_lines : 1;
  using Column = Line<Number<Real>, N>;
  using LineIndex = typename Shape::LineIndex;

 public:
  KOKKOS_FORCEINLINE_FUNCTION BatchAccess(const Launch<Real>& launch, Place place, Number<Real>* field)
      : launch_(launch), place_(place), field_(field) {}

  /// Call this well ahead of `gather` and `scatter`.
  KOKKOS_FORCEINLINE_FUNCTION void load_dofs() {
    if constexpr (is_gpu<Exec>) {
      Shape::for_lines(place_, [&](LineIndex line) {
        dofs_[line.own] = load_line<N>(stored_dofs() + line.in_cell() * Shape::cells, Shape::points / N);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void gather(const Team& team) {
    const NodeAccess<Real> access{launch_};
    if constexpr (!is_gpu<Exec>) {
      LaneAccess<Real, width>::gather(launch_, stored_dofs(), nodes, field_);
    } else if (launch_.probed_node < 0 && !launch_.reads_fixed) {
      for_nodes([&](Real& value, int dof, int /*node*/) { value = access.read_free(dof); });
    } else {
      for_nodes([&](Real& value, int dof, int node) { value = access.read(dof, node); });
    }
    resolve_hanging(team, launch_.tables + N, false);
  }

  KOKKOS_FORCEINLINE_FUNCTION Column column(LineIndex line) const {
    return is_gpu<Exec> ? columns_[line.own] : load_line<N>(in_scratch(line), Shape::layer_stride);
  }

  KOKKOS_FORCEINLINE_FUNCTION void set_column(LineIndex line, const Column& column) {
    is_gpu<Exec> ? void(columns_[line.own] = column) : store_line(column, in_scratch(line), Shape::layer_stride);
  }

  KOKKOS_FORCEINLINE_FUNCTION void scatter(const Team& team) {
    resolve_hanging(team, launch_.hanging_weights, true);
    if constexpr (is_gpu<Exec>) {
      if (launch_.probed_node >= 0) {
        for_nodes([&](Real /*value*/, int& dof, int node) { dof = node == launch_.probed_node ? dof : no_dof; });
      }
      for_nodes([&](Real value, int dof, int /*node*/) { NodeAccess<Real>{launch_}.write(dof, value); });
    } else {
      LaneAccess<Real, width>::scatter(launch_, stored_dofs(), nodes, field_, launch_.reach[place_.batch].is_contested);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION const int* stored_dofs() const {
    return launch_.dofs + std::int64_t(place_.batch) * Shape::points + place_.cell;
  }

  KOKKOS_FORCEINLINE_FUNCTION Number<Real>* in_scratch(LineIndex line) const {
    return field_ + Shape::column_start(line.in_cell());
  }

  /// Calls `work(value, unknown, node)` for each node that a GPU's thread holds.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void for_nodes(const Work& work) {
    Shape::for_lines(place_, [&](LineIndex line) {
      KEEL_UNROLL
      for (int k = 0; k < N; ++k)
        work(columns_[line.own].at[k].lanes, dofs_[line.own].at[k], k * Shape::cell_lines + line.in_cell());
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void resolve_hanging(const Team& team, const Real* matrix, bool transposed) {
    if (place_.batch < launch_.first_hanging_batch) return;
    const HangingCode* codes = launch_.hanging + std::int64_t(place_.batch) * Shape::cells + place_.cell;
    Real* values = reinterpret_cast<Real*>(field_);
    if constexpr (is_gpu<Exec>) {
      const HangingCode code = *codes;
      Shape::for_lines(place_,
                       [&](LineIndex line) { store_line(columns_[line.own], in_scratch(line), Shape::layer_stride); });
      for_registers<Dim>([&](int axis) {
        Shape::barrier(team);
        Shape::for_lines(place_, [&](LineIndex line) {
          const NodeIndex node = NodeIndex::of_line(axis, line.low, line.high);
          if (!line_hangs(code, Dim, N - 1, axis, node)) return;
          const int strides[3] = {Shape::x_stride, Dim == 3 ? Shape::y_stride : Shape::layer_stride,
                                  Shape::layer_stride};
          const int start = node.along[0] * strides[0] + node.along[1] * strides[1] + node.along[2] * strides[2];
          interpolate_to_half<N>(values + start, strides[axis], N, is_upper_half(code, axis), transposed, matrix);
        });
      });
      // The last axis was that of the thread's own columns.
      Shape::for_lines(
          place_, [&](LineIndex line) { columns_[line.own] = load_line<N>(in_scratch(line), Shape::layer_stride); });
    } else {
      for (int lane = 0; lane < width; ++lane) {
        if (codes[lane] != 0) resolve_lane<Dim, N, width>(values + lane, codes[lane], transposed, matrix);
      }
    }
  }

  const Launch<Real>& launch_;
  Place place_;
  Number<Real>* field_;
  Line<int, N> dofs_[held]{};
  Column columns_[held]{};
};

}  // namespace keel::helmholtz::detail
