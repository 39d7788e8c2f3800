/// Interpolation from a coarse level to the next finer one, and its transpose, as kernels of the coarse level's loop.
#pragma once

#include <keel/physics/helmholtz/detail/batch_access.hpp>

namespace keel::helmholtz::detail {

/// A cell with N nodes along an axis holds M fine ones: those of a higher degree, or of its children at degree 1.
/// `fine_dofs` is laid out like the loop's own unknowns. It names each fine unknown once, and is negative elsewhere.
template <int Dim, int N, int M>
class TransferKernel {
  using Shape =
      BatchShape<float, Dim, N, (is_gpu<Exec> && N != 2 ? tensor_size(N, Dim - 1) : 1), batch_cells<float>(Dim, N - 1)>;
  using LineIndex = typename Shape::LineIndex;
  using Value = Number<float>;
  static constexpr int fine_lines = tensor_size(M, Dim - 1), fine_layer = fine_lines * Shape::x_stride;
  static constexpr int scratch_size = Shape::field_size + N * fine_layer;

 public:
  /// `matrix` is M x N. A launch that has a v restricts `fine` to it; any other adds the interpolant of u to `fine`.
  static void run(const Exec& exec, const Launch<float>& launch, const float* matrix, const int* fine_dofs,
                  float* fine) {
    const std::int64_t first_batch = launch.first_point / Shape::points;
    Kokkos::parallel_for("keel::Multigrid::transfer",
                         Shape::template policy<scratch_size, /*Registers=*/64>(exec, Shape::teams(launch)),
                         TransferKernel{launch, matrix, fine_dofs + first_batch * M * Shape::cells * fine_lines, fine});
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    typename Shape::template Scratch<scratch_size> memory;
    Shape::for_places(team, launch, [&](Place place) { work_on_cells(team, place, memory.data(team)); });
    retire(team);
  }

  Launch<float> launch;
  const float* matrix;
  const int* fine_dofs;
  float* fine;

 private:
  KOKKOS_FORCEINLINE_FUNCTION void work_on_cells(const Team& team, Place place, Value* field) const {
    BatchAccess<float, Shape> access(launch, place, field);
    access.load_dofs();
    if (launch.v) {
      Value* layers = field + Shape::field_size;
      for_fine_lines(place, [&](int line) {
        store_line(restrict_column(place, line), layers + Shape::column_start(line), fine_layer);
      });
      Shape::barrier(team);
      Shape::for_lines(place, [&](LineIndex line) { access.set_column(line, restrict_across(layers, line)); });
      access.scatter(team);
    } else {
      access.gather(team);
      Shape::for_lines(place, [&](LineIndex line) {
        store_line(access.column(line), field + Shape::column_start(line.in_cell()), Shape::layer_stride);
      });
      Shape::barrier(team);
      for_fine_lines(place, [&](int line) { add_column(place, line, interpolate_across(field, line)); });
    }
  }

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION static void for_fine_lines(Place place, const Work& work) {
    for_registers<ceil_div(fine_lines, Shape::parts)>([&](int round) {
      if (const int line = round * Shape::parts + place.part; line < fine_lines) work(line);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION const int* fine_node(Place place, int line, int k) const {
    return fine_dofs + std::int64_t(place.batch) * (M * fine_lines * Shape::cells) +
           ((k * fine_lines + line) * Shape::cells + place.cell);
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Value, M> read_column(Place place, int line) const {
    Line<Value, M> values;
    for_registers<M>([&](int k) { read_lanes(fine, fine_node(place, line, k), values.at[k]); });
    return values;
  }

  /// The share of a coarse column in a fine one of the same cell.
  KOKKOS_FORCEINLINE_FUNCTION float share(int fine_line, int x, int y) const {
    const float along_x = matrix[fine_line % M * N + x];
    return Dim == 2 ? along_x : along_x * matrix[fine_line / M * N + y];
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Value, N> interpolate_across(const Value* field, int fine_line) const {
    Line<Value, N> coarse{};
    for (int line = 0; line < Shape::cell_lines; ++line) {
      const float weight = share(fine_line, line % N, line / N);
      KEEL_UNROLL
      for (int k = 0; k < N; ++k) coarse.at[k] += weight * field[k * Shape::layer_stride + Shape::column_start(line)];
    }
    return coarse;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_column(Place place, int line, const Line<Value, N>& coarse) const {
    Line<Value, M> values = read_column(place, line);
    KEEL_UNROLL
    for (int i = 0; i < M * N; ++i) values.at[i / N] += matrix[i] * coarse.at[i % N];
    for_registers<M>([&](int k) { write_lanes(fine, fine_node(place, line, k), values.at[k]); });
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Value, N> restrict_column(Place place, int line) const {
    const Line<Value, M> values = read_column(place, line);
    Line<Value, N> coarse{};
    KEEL_UNROLL
    for (int i = 0; i < M * N; ++i) coarse.at[i % N] += matrix[i] * values.at[i / N];
    return coarse;
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Value, N> restrict_across(const Value* layers, LineIndex line) const {
    Line<Value, N> coarse{};
    for (int fine_line = 0; fine_line < fine_lines; ++fine_line) {
      const float weight = share(fine_line, line.low, line.high);
      KEEL_UNROLL
      for (int k = 0; k < N; ++k) coarse.at[k] += weight * layers[k * fine_layer + Shape::column_start(fine_line)];
    }
    return coarse;
  }
};

}  // namespace keel::helmholtz::detail
