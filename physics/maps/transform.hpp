/// Applies a function to each element of a View.
#pragma once

#include <algorithm>
#include <keel/core/error.hpp>
#include <keel/core/math.hpp>
#include <keel/physics/maps/detail/launch.hpp>

namespace keel::maps {
namespace detail {

struct PairedAxis {
  std::int64_t extent = 1, input_stride = 0, output_stride = 0;
};

/// The axes of two Views, the output's fastest first. Axes that follow on in both Views' memory are merged into one.
struct PairedAxes {
  int count = 0;
  PairedAxis axes[8];

  template <class Input, class Output>
  PairedAxes(const Input& input, const Output& output) {
    std::array<PairedAxis, 8> sorted{};
    for (int r = 0; r < int(Output::rank); ++r) {
      sorted[r] = {std::int64_t(output.extent(r)), std::int64_t(input.stride(r)), std::int64_t(output.stride(r))};
    }
    std::sort(sorted.begin(), sorted.end(), [](auto& a, auto& b) { return a.output_stride < b.output_stride; });
    for (const PairedAxis& axis : sorted) {
      if (axis.extent == 1) continue;
      PairedAxis& last = axes[std::max(count - 1, 0)];
      if (count > 0 && axis.input_stride == last.extent * last.input_stride &&
          axis.output_stride == last.extent * last.output_stride) {
        last.extent *= axis.extent;
      } else {
        axes[count++] = axis;
      }
    }
  }
};

/// An item takes up to `share` elements of one row: a stretch of it on the host, every n-th on a GPU.
template <bool on_gpu, class Function, class In, class Out>
struct TransformKernel {
  static constexpr int share = on_gpu ? 4 : 4096;

  Function function;
  const In* input;
  Out* output;
  PairedAxes layout;
  std::int64_t items_in_row;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const In* from = input;
    Out* to = output;
    std::int64_t row = item / items_in_row;
    const std::int64_t place = item - row * items_in_row;
    KEEL_UNROLL
    for (int r = 1; r < 8; ++r) {
      if (r >= layout.count) break;
      const PairedAxis& axis = layout.axes[r];
      from += row % axis.extent * axis.input_stride;
      to += row % axis.extent * axis.output_stride;
      row /= axis.extent;
    }

    // All loads of a batch come before its stores, which might otherwise change what they read.
    constexpr int batch = on_gpu ? share : 1;
    const PairedAxis along = layout.axes[0];
    const std::int64_t first = on_gpu ? place : place * share, step = on_gpu ? items_in_row : 1;
    const std::int64_t end = min(first + share * step, along.extent);
    for (std::int64_t i = first; i < end; i += batch * step) {
      In values[batch] = {};
      KEEL_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (i + k * step < end) values[k] = from[(i + k * step) * along.input_stride];
      }
      KEEL_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (i + k * step < end) to[(i + k * step) * along.output_stride] = function(values[k]);
      }
    }
  }
};

}  // namespace detail

/// output(i, ...) = function(input(i, ...)), for Views of any rank and layout. `output` may be `input` itself, but must
/// not overlap it in any other way. Neither waits nor allocates.
template <class Exec, class Function, class Input, class Output>
void transform(const Exec& exec, const Function& function, const Input& input, const Output& output) {
  static_assert(int(Input::rank) == int(Output::rank), "keel::maps::transform: the Views must have the same rank");
  static_assert(detail::can_access<Exec, Input, Output>,
                "keel::maps::transform: the execution space cannot reach the Views");
  for (int r = 0; r < int(Output::rank); ++r) {
    if (input.extent(r) == output.extent(r)) continue;
    throw InputError("keel::maps::transform: extent ", r, " is ", input.extent(r), " in the input and ",
                     output.extent(r), " in the output");
  }
  if (output.size() == 0) return;

  using Kernel = detail::TransformKernel<is_gpu<Exec>, Function, typename Input::non_const_value_type,
                                         typename Output::value_type>;
  const detail::PairedAxes layout(input, output);
  const std::int64_t row_length = layout.axes[0].extent, items_in_row = ceil_div(row_length, Kernel::share);
  Kokkos::parallel_for("keel::maps::transform",
                       index_range(exec, std::int64_t(output.size()) / row_length * items_in_row),
                       Kernel{function, input.data(), output.data(), layout, items_in_row});
}

}  // namespace keel::maps
