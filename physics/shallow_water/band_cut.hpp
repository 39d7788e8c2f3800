/// How the teams of a stage share out a box of cells.
///
/// The box is cut into strips of columns, and each strip into bands of equally many rows. A band has `reach` more
/// columns at each side, which only serve their neighbours. A team takes as many bands as fit side by side in its
/// packs.
#pragma once

#include <keel/core/lane_range.hpp>
#include <keel/parallel/decomposition.hpp>
#include <keel/physics/shallow_water/settings.hpp>

namespace keel::shallow_water {

/// The cells that a stage reads on each side of a cell.
inline constexpr int reach = 2;

/// Where one pack of a band walks, and which of its cells it writes.
struct PackPlace {
  std::int64_t at;
  int first_own_row;
  LaneRange own_lanes;
};

template <int Width, int TeamPacks>
struct BandCut {
  /// Whole packs, so that all strips are aligned alike.
  static constexpr int strip_columns = (TeamPacks - ceil_div(2 * reach, Width)) * Width;

  int begin_x = 0, begin_y = 0, columns = 0, all_rows = 0;
  int strips = 1, band_packs = 1, team_bands = 1, rows = 0, bands = 0;
  int first_team = 0, end_team = 0;

  BandCut() = default;

  /// For about `wanted_teams` teams from `first` on, or more if a band would have over `most_rows` rows.
  BandCut(const Box& cells, int first, int wanted_teams, int most_rows)
      : begin_x(int(cells.begin[x_axis])),
        begin_y(int(cells.begin[y_axis])),
        columns(int(cells.extent(x_axis))),
        all_rows(int(cells.extent(y_axis))),
        first_team(first),
        end_team(first) {
    if (cells.size() == 0) return;
    strips = ceil_div(columns, strip_columns);
    band_packs = packs_for(columns);
    team_bands = strips == 1 ? TeamPacks / band_packs : 1;
    const int wanted_bands = max(wanted_teams / strips, 1) * team_bands;
    rows = ceil_div(all_rows, max(wanted_bands, ceil_div(all_rows, most_rows)));
    bands = ceil_div(all_rows, rows);
    end_team += strips * ceil_div(bands, team_bands);
  }

  KOKKOS_FORCEINLINE_FUNCTION int packs_of(int team) const {
    return packs_for(columns - first_column(team)) * min(bands - first_band(team), team_bands);
  }

  KOKKOS_FORCEINLINE_FUNCTION PackPlace place_of(int team, int pack, std::int64_t pitch) const {
    const int x = pack % band_packs * Width - reach, y = (first_band(team) + pack / band_packs) * rows;
    const LaneRange own{max(-x, 0), min(min(columns - first_column(team), +strip_columns) - x, Width)};
    // The last band starts early enough to end with the box, and writes only what the one before it leaves.
    const int early = max(y + rows - all_rows, 0);
    return {(begin_y + y - early) * pitch + (begin_x + first_column(team) + x), own.first < own.end ? early : rows,
            own};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int packs_for(int width) {
    return ceil_div(min(width, +strip_columns) + 2 * reach, Width);
  }
  KOKKOS_FORCEINLINE_FUNCTION int first_column(int team) const { return (team - first_team) % strips * strip_columns; }
  KOKKOS_FORCEINLINE_FUNCTION int first_band(int team) const { return (team - first_team) / strips * team_bands; }
};

}  // namespace keel::shallow_water
