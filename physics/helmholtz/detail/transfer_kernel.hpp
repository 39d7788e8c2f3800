/// Interpolation from a coarse level to the next finer one, and its transpose, as kernels of the coarse level's loop.
#pragma once

#include <keel/physics/helmholtz/detail/batch_access.hpp>

namespace keel::helmholtz::detail {

/// A cell with N nodes along an axis holds M fine ones: those of a higher degree, or of its children at degree 1.
/// `fine_dofs` is laid out like the loop's own unknowns. It names each fine unknown once, and is negative elsewhere.
template <int Dim, int N, int M>
class TransferKernel {
  using Shape = BatchShape<float, Dim, N>;
  using Value = Number<float>;
  static constexpr int fine_lines = tensor_size(M, Dim - 1), fine_columns = Shape::packs * fine_lines;
  static constexpr int scratch_size = Shape::field_size + N * fine_columns;

 public:
  /// `matrix` is M x N. A launch that has a v restricts `fine` to it; any other adds the interpolant of u to `fine`.
  static void run(const Exec& exec, const Launch<float>& launch, const float* matrix, const int* fine_dofs,
                  float* fine) {
    const std::int64_t first_batch = launch.first_point / Shape::points;
    Kokkos::parallel_for("keel::Multigrid::transfer", Shape::template policy<scratch_size>(exec, launch.batches),
                         TransferKernel{launch, matrix, fine_dofs + first_batch * M * Shape::cells * fine_lines, fine});
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    typename Shape::template Scratch<scratch_size> memory;
    Value* field = memory.data(team);
    BatchAccess<float, Dim, N> access(team, launch, field);
    access.load_dofs(team);
    if (launch.v) {
      gather_fine(team, field + Shape::field_size);
      Shape::for_lines(team, [&](int line) { access.scatter(line, restrict_across(field + Shape::field_size, line)); });
      access.after_scatter(team);
    } else {
      access.before_gather(team);
      Shape::stage(team, [&](int line) {
        store_line(access.gather(line), field + Shape::column_start(line), Shape::layer_stride);
      });
      interpolate(team, field);
    }
    retire(team);
  }

  Launch<float> launch;
  const float* matrix;
  const int* fine_dofs;
  float* fine;

 private:
  KOKKOS_FORCEINLINE_FUNCTION Line<int, M> fine_column(const Team& team, int column, int lane) const {
    constexpr int layer = Shape::cells * fine_lines;
    const int* first = fine_dofs + std::int64_t(team.league_rank()) * M * layer + Shape::first_cell(team);
    return load_line<M>(first + column * Shape::line_step + lane, layer);
  }

  /// The share of a coarse column in a fine one of the same cell.
  KOKKOS_FORCEINLINE_FUNCTION float share(int fine_line, int coarse_line) const {
    const float along_x = matrix[fine_line % M * N + coarse_line % N];
    return Dim == 2 ? along_x : along_x * matrix[fine_line / M * N + coarse_line / N];
  }

  KOKKOS_FORCEINLINE_FUNCTION void interpolate(const Team& team, const Value* field) const {
    Shape::template for_lines<fine_columns>(team, [&](int column) {
      const Value* cell = field + column / fine_lines * Shape::cell_stride;
      Line<Value, N> coarse{};
      for (int line = 0; line < Shape::cell_lines; ++line) {
        const float weight = share(column % fine_lines, line);
        KEEL_UNROLL
        for (int k = 0; k < N; ++k) coarse.at[k] += weight * cell[k * Shape::layer_stride + line];
      }
      Line<Value, M> values{};
      KEEL_UNROLL
      for (int i = 0; i < M * N; ++i) values.at[i / N] += matrix[i] * coarse.at[i % N];
      for (int lane = 0; lane < Shape::width; ++lane) {
        const Line<int, M> dofs = fine_column(team, column, lane);
        const Line<float, M> before = read_fine(dofs);
        KEEL_UNROLL
        for (int k = 0; k < M; ++k) {
          if (dofs.at[k] >= 0) fine[dofs.at[k]] = before.at[k] + values.at[k][lane];
        }
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<float, M> read_fine(const Line<int, M>& dofs) const {
    Line<float, M> values;
    KEEL_UNROLL
    for (int k = 0; k < M; ++k) values.at[k] = dofs.at[k] >= 0 ? fine[dofs.at[k]] : 0;
    return values;
  }

  /// Leaves the fine columns, restricted along their own axis, in `layers`.
  KOKKOS_FORCEINLINE_FUNCTION void gather_fine(const Team& team, Value* layers) const {
    Shape::template for_lines<fine_columns>(team, [&](int column) {
      float values[M][Shape::width];
      for (int lane = 0; lane < Shape::width; ++lane) {
        store_line(read_fine(fine_column(team, column, lane)), &values[0][0] + lane, Shape::width);
      }
      Line<Value, N> coarse{};
      KEEL_UNROLL
      for (int i = 0; i < M * N; ++i) coarse.at[i % N] += matrix[i] * Value::load(values[i / N]);
      store_line(coarse, layers + column, fine_columns);
    });
    Shape::barrier(team);
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Value, N> restrict_across(const Value* layers, int line) const {
    const Value* cell = layers + line / Shape::cell_lines * fine_lines;
    Line<Value, N> coarse{};
    for (int fine_line = 0; fine_line < fine_lines; ++fine_line) {
      const float weight = share(fine_line, line % Shape::cell_lines);
      KEEL_UNROLL
      for (int k = 0; k < N; ++k) coarse.at[k] += weight * cell[k * fine_columns + fine_line];
    }
    return coarse;
  }
};

}  // namespace keel::helmholtz::detail
