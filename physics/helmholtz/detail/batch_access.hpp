/// How a team reaches its batch: the lines of its scratch, and the way from the vectors to scratch and back.
#pragma once

#include <keel/core/team_primitives.hpp>
#include <keel/physics/helmholtz/detail/batch.hpp>
#include <keel/physics/helmholtz/detail/hanging.hpp>
#include <keel/physics/helmholtz/detail/lines.hpp>

namespace keel::helmholtz::detail {

using Team = Kokkos::TeamPolicy<Exec>::member_type;

/// Calls `work(i)` for each i below `Count`. A GPU must unroll this to keep arrays in registers; the host need not.
template <int Count, class Work>
KOKKOS_FORCEINLINE_FUNCTION void for_registers(const Work& work) {
  if constexpr (is_gpu<Exec>) {
    KEEL_UNROLL
    for (int i = 0; i < Count; ++i) work(i);
  } else {
    for (int i = 0; i < Count; ++i) work(i);
  }
}

/// A field in scratch holds a number for each node of each cell. A column is a line along the last axis.
template <class Real, int Dim, int N>
struct BatchShape {
  static constexpr bool is_shared = threads_share_cells(Dim, N - 1);
  static constexpr int cells = batch_cells<Real>(Dim, N - 1);
  static constexpr int width = Number<Real>::width;
  static constexpr int packs = is_shared ? cells : 1;
  static constexpr int cell_lines = tensor_size(N, Dim - 1);
  static constexpr int lines = packs * cell_lines;
  static constexpr int points = cells * cell_lines * N;
  static constexpr int team_size = is_shared ? lines : cells / width;
  /// In a batch's stored data, from one line to the next.
  static constexpr int line_step = is_shared ? 1 : cells;

  // Along x and y, neighbouring threads take the same line of neighbouring cells. These strides spread them over the
  // 16 banks that a GPU's shared memory has for doubles.
  static constexpr int layer_stride = is_shared ? cell_lines | 1 : cell_lines;
  static constexpr int bank_step = packs >= 16 ? 1 : 16 / packs;
  static constexpr int cell_stride =
      is_shared ? (ceil_div(N * layer_stride, bank_step) | 1) * bank_step : N * cell_lines;
  static constexpr int field_size = packs * cell_stride;

  KOKKOS_FORCEINLINE_FUNCTION static int column_start(unsigned line) {
    return line / cell_lines * cell_stride + line % cell_lines;
  }

  /// A line along x or y: its pack of cells, its layer, and its place on the remaining axis (0 in 2D).
  struct Row {
    int pack, layer, place;

    KOKKOS_FORCEINLINE_FUNCTION int start(int place_stride) const {
      return pack * cell_stride + layer * layer_stride + place * place_stride;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION static Row x_row(unsigned line) {
    return {int(line % packs), int(line / packs % N), int(line / packs / N)};
  }

  KOKKOS_FORCEINLINE_FUNCTION static Row y_row(unsigned line) {
    return {int(line % packs), int(line / packs / N), int(line / packs % N)};
  }

  /// Which of the batch's cells is the first in this thread's scratch.
  KOKKOS_FORCEINLINE_FUNCTION static int first_cell(const Team& team) {
    return is_gpu<Exec> && !is_shared ? team.team_rank() : 0;
  }

  /// Calls `work(line)` for this thread's share of `Count` lines.
  template <int Count = lines, class Work>
  KOKKOS_FORCEINLINE_FUNCTION static void for_lines(const Team& team, const Work& work) {
    if constexpr (!is_shared) {
      for_registers<Count>(work);
    } else if constexpr (Count == team_size) {
      work(team.team_rank());
    } else {
      for (int line = team.team_rank(); line < Count; line += team_size) work(line);
    }
  }

  /// The same, followed by a barrier.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION static void stage(const Team& team, const Work& work) {
    for_lines(team, work);
    barrier(team);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void barrier(const Team& team) {
    if constexpr (is_shared) synchronise(team);
  }

  /// A kernel's working set: in the team's scratch if threads share cells, and otherwise the thread's own.
  template <int Size>
  struct Scratch {
    Number<Real> own[is_shared ? 1 : Size];

    KOKKOS_FORCEINLINE_FUNCTION Number<Real>* data(const Team& team) {
      if constexpr (is_shared) return team_array<Number<Real>>(team, Size);
      return own;
    }
  };

  template <int ScratchSize, int TeamsInFlight = 0>
  static auto policy(const Exec& exec, int teams) {
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<team_size, TeamsInFlight>> league(exec, teams, team_size);
    if (is_shared) league.set_scratch_size(0, Kokkos::PerTeam(team_array_bytes<Number<Real>>(ScratchSize)));
    return lightweight(league);
  }
};

/// Gathers a batch's unknowns and scatters its results, a column at a time. They pass through the first field of
/// scratch, but where threads share cells without hanging nodes they go straight to registers.
template <class Real, int Dim, int N>
class BatchAccess {
  using Shape = BatchShape<Real, Dim, N>;
  static constexpr int width = Shape::width, layer_dofs = Shape::cells * Shape::cell_lines;

 public:
  KOKKOS_FORCEINLINE_FUNCTION BatchAccess(const Team& team, const Launch<Real>& launch, Number<Real>* field)
      : launch_(launch), batch_(team.league_rank()), first_cell_(Shape::first_cell(team)), field_(field) {}

  KOKKOS_FORCEINLINE_FUNCTION void before_gather(const Team& team) const {
    if (!passes_through_scratch()) return;
    if (launch_.probed_node >= 0) {
      for_nodes(team, [&](Real& value, int /*dof*/, int node) { value = node == launch_.probed_node ? 1 : 0; });
    } else if (launch_.reads_fixed) {
      for_nodes(team, [&](Real& value, int dof, int) { value = dof == no_dof ? 0 : launch_.u[dof < 0 ? ~dof : dof]; });
    } else {
      for_nodes(team, [u = launch_.u](Real& value, int dof, int /*node*/) { value = read(u, dof); });
    }
    Shape::barrier(team);
    resolve_hanging(team, false);
  }

  /// A GPU's thread keeps the unknowns of its columns in registers. Call this well ahead of `gather` and `scatter`.
  KOKKOS_FORCEINLINE_FUNCTION void load_dofs(const Team& team) {
    if constexpr (is_gpu<Exec>) {
      Shape::for_lines(team, [&](int line) { held_dofs_[held(line)] = stored_dofs(line, 0); });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Number<Real>, N> gather(int line) const {
    if (passes_through_scratch()) return load_line<N>(field_ + Shape::column_start(line), Shape::layer_stride);
    Line<Number<Real>, N> column;
    KEEL_UNROLL
    for (int k = 0; k < N; ++k) column.at[k] = read(launch_.u, held_dofs_[0].at[k]);
    return column;
  }

  KOKKOS_FORCEINLINE_FUNCTION void scatter(int line, const Line<Number<Real>, N>& column) const {
    if (passes_through_scratch()) return store_line(column, field_ + Shape::column_start(line), Shape::layer_stride);
    KEEL_UNROLL
    for (int k = 0; k < N; ++k) write(held_dofs_[0].at[k], column.at[k][0]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void after_scatter(const Team& team) const {
    if (!passes_through_scratch()) return;
    Shape::barrier(team);
    resolve_hanging(team, true);
    if (is_gpu<Exec> || launch_.is_atomic || launch_.probed_node >= 0) {
      for_nodes(team, [&](Real value, int dof, int node) {
        if (launch_.probed_node < 0 || node == launch_.probed_node) write(dof, value);
      });
    } else {
      for_nodes(team, [v = launch_.v, first_shared = launch_.first_shared](Real value, int dof, int /*node*/) {
        if (dof >= 0) v[dof] = dof >= first_shared ? v[dof] + value : value;
      });
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int held(int line) { return Shape::is_shared ? 0 : line; }

  KOKKOS_FORCEINLINE_FUNCTION Line<int, N> stored_dofs(int line, int lane) const {
    const int* first = launch_.dofs + std::int64_t(batch_) * Shape::points + first_cell_;
    return load_line<N>(first + line * Shape::line_step + lane, layer_dofs);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool passes_through_scratch() const {
    return !Shape::is_shared || batch_ >= launch_.first_hanging_batch || launch_.reads_fixed ||
           launch_.probed_node >= 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real read(const Real* u, int dof) { return dof >= 0 ? u[dof] : 0; }

  KOKKOS_FORCEINLINE_FUNCTION void write(int dof, Real value) const {
    if (unsigned(dof) < unsigned(launch_.first_shared)) launch_.v[dof] = value;
    if (dof >= launch_.first_shared) Kokkos::atomic_add(launch_.v + dof, value);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real* lane_of(int offset, int lane) const {
    return reinterpret_cast<Real*>(field_ + offset) + lane;
  }

  /// Calls `work(value in scratch, unknown, node)` for each node of each cell.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION void for_nodes(const Team& team, const Work& work) const {
    Shape::for_lines(team, [&](int line) {
      for (int lane = 0; lane < width; ++lane) {
        const auto column_dofs = is_gpu<Exec> ? held_dofs_[held(line)] : stored_dofs(line, lane);
        Real* column = lane_of(Shape::column_start(line), lane);
        KEEL_UNROLL
        for (int k = 0; k < N; ++k) {
          work(column[k * Shape::layer_stride * width], column_dofs.at[k],
               k * Shape::cell_lines + line % Shape::cell_lines);
        }
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void resolve_hanging(const Team& team, bool transposed) const {
    if (batch_ < launch_.first_hanging_batch) return;
    const HangingCode* codes = launch_.hanging + std::int64_t(batch_) * Shape::cells + first_cell_;
    const Real* matrix = transposed ? launch_.hanging_weights : launch_.tables + N;
    for_registers<Dim>([&](int axis) {
      Shape::stage(team, [&](int line) {
        const int pack = line % Shape::packs;
        const NodeIndex node = NodeIndex::of_line(axis, line / Shape::packs, N);
        const int start = pack * Shape::cell_stride + node.along[0] + node.along[Dim - 1] * Shape::layer_stride +
                          (Dim == 3 ? node.along[1] * N : 0);
        const int stride = axis == 0 ? 1 : axis == Dim - 1 ? Shape::layer_stride : N;
        for (int lane = 0; lane < width; ++lane) {
          const HangingCode code = codes[pack * width + lane];
          if (!line_hangs(code, Dim, N - 1, axis, node)) continue;
          interpolate_to_half<N>(lane_of(start, lane), stride * width, N, is_upper_half(code, axis), transposed,
                                 matrix);
        }
      });
    });
  }

  const Launch<Real>& launch_;
  int batch_, first_cell_;
  Number<Real>* field_;
  Line<int, N> held_dofs_[Shape::is_shared || !is_gpu<Exec> ? 1 : Shape::lines]{};
};

}  // namespace keel::helmholtz::detail
