/// How a team shares out a batch: its threads, their lines, and the layout of their scratch.
#pragma once

#include <keel/core/team_primitives.hpp>
#include <keel/physics/helmholtz/detail/batch.hpp>
#include <numeric>

namespace keel::helmholtz::detail {

using Team = Kokkos::TeamPolicy<Exec>::member_type;

/// A thread works on one part of a cell, or on the host on the whole cells in the lanes from `cell` on.
struct Place {
  int batch, cell, part;
};

/// A team takes `TeamCells` of a batch's cells, and `Parts` threads share each: a thread has all its lines, those of a
/// plane, or one. A field in scratch holds a number for each node. A column is a line along the last axis.
template <class Real, int Dim, int N, int Parts, int TeamCells>
struct BatchShape {
  using Value = Number<Real>;
  static constexpr int dim = Dim, n = N, cells = batch_cells<Real>(Dim, N - 1), parts = Parts, team_cells = TeamCells;
  static constexpr bool is_shared = parts > 1;
  static constexpr int cell_lines = tensor_size(N, Dim - 1), own_lines = cell_lines / parts;
  static constexpr int points = cells * cell_lines * N;
  static constexpr int team_size = is_gpu<Exec> ? team_cells * parts : 1, teams_in_batch = cells / team_cells;
  static_assert(cells % team_cells == 0);

  // Shared scratch has the cells side by side. Its layers are padded, so that lines in neighbouring layers take turns
  // over the 16 banks that a GPU has for doubles.
  static constexpr int x_stride = is_shared ? team_cells : 1, y_stride = N * x_stride;
  static constexpr int bank_period = is_shared ? 16 / std::gcd(team_cells, 16) : 1;
  static constexpr int layer_stride = (ceil_div(cell_lines - 1, bank_period) * bank_period + 1) * x_stride;
  static constexpr int field_size = N * layer_stride;

  KOKKOS_FORCEINLINE_FUNCTION static int column_start(int line) { return line * x_stride; }

  static int teams(const Launch<Real>& launch) {
    return ceil_div(launch.batches, launch.batches_per_team) * teams_in_batch;
  }

  /// Calls `work(place)` for this thread's share of a launch.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION static void for_places(const Team& team, const Launch<Real>& launch, const Work& work) {
    if constexpr (is_gpu<Exec>) {
      const unsigned index = team.league_rank(), thread = team.team_rank();
      const unsigned cell = index % teams_in_batch * team_cells + (is_shared ? thread % team_cells : thread);
      work(Place{int(index / teams_in_batch), int(cell), int(is_shared ? thread / team_cells : 0)});
    } else {
      const int first = team.league_rank() * launch.batches_per_team;
      for (int batch = first; batch < min(first + launch.batches_per_team, launch.batches); ++batch) {
        for (int cell = 0; cell < cells; cell += Value::width) work(Place{batch, cell, 0});
      }
    }
  }

  /// One of a cell's lines along an axis: the `own`-th of its thread, at `low` and `high` on the other two axes.
  struct LineIndex {
    int own, low, high;

    KOKKOS_FORCEINLINE_FUNCTION int in_cell() const { return low + N * high; }
  };

  KOKKOS_FORCEINLINE_FUNCTION static LineIndex line_of(Place place, int own) {
    if (Dim == 3 && parts == N) return {own, place.part, own};
    const unsigned line = own + place.part;
    return {own, int(Dim == 2 ? line : line % N), int(Dim == 2 ? 0 : line / N)};
  }

  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION static void for_lines(Place place, const Work& work) {
    for_registers<own_lines>([&](int own) { work(line_of(place, own)); });
  }

  KOKKOS_FORCEINLINE_FUNCTION static void barrier(const Team& team) {
    if constexpr (is_shared) synchronise(team);
  }

  /// A kernel's working set: in the team's scratch if threads share cells, and otherwise the thread's own.
  template <int Size>
  struct Scratch {
    Value own[is_shared ? 1 : Size];

    KOKKOS_FORCEINLINE_FUNCTION Value* data(const Team& team) {
      if constexpr (is_shared) return team_array<Value>(team, Size) + unsigned(team.team_rank()) % team_cells;
      return own;
    }
  };

  /// Caps a thread's registers by promising large teams. A promise of many teams would fail with less shared memory.
  template <int ScratchSize, int Registers>
  static auto policy(const Exec& exec, int count) {
    constexpr int threads = 128 * std::min(512 / Registers, 12), teams = threads > 1024 ? 2 : 1;
    static_assert(threads / teams >= team_size);
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<threads / teams, teams>> league(exec, count, team_size);
    if (is_shared) league.set_scratch_size(0, Kokkos::PerTeam(team_array_bytes<Value>(ScratchSize)));
    return lightweight(league);
  }
};

}  // namespace keel::helmholtz::detail
