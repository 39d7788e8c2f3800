/// The order in which a loop takes its cells.
#pragma once

#include <array>
#include <keel/physics/helmholtz/detail/batch.hpp>

namespace keel::helmholtz::detail {

/// Cells without ghosts run while the ghosts of u arrive, or while those of v leave.
enum class Phase : std::uint8_t { before_ghosts, with_ghosts, after_ghosts };

/// The batches of one launch.
struct Segment {
  Phase phase;
  CellKind kind;
  std::int64_t first_batch;
  int batches, batches_per_team;
  /// From the segment's start.
  int first_hanging_batch;
};

struct Schedule {
  std::vector<Segment> segments;
  /// The cell in each place of each batch; ~c in a place that is only filled up.
  Vector<const int> cells;
  /// By `CellKind`.
  std::array<int, 4> cell_counts{};
};

/// A segment has its cells in rows along x, but on a GPU the cells with hanging nodes come last. If `coloured`, no two
/// cells of a segment share an unknown. Empty `kinds` are all alike. Waits.
Schedule schedule_cells(const Exec& exec, const CellMesh& mesh, const Vector<const CellKind>& kinds, int batch_size,
                        bool coloured);

/// A colour from 0 for each cell, such that cells that share an unknown differ. The same in every run.
std::vector<int> colour_cells(const Exec& exec, const CellMesh& mesh);

}  // namespace keel::helmholtz::detail
