/// The constants that fit the cell kernel to a GPU, as measured on an H100.
#pragma once

#include <keel/physics/helmholtz/detail/batch.hpp>

namespace keel::helmholtz::detail {

/// `separable` is the path of `LineStages`. `short_general` is for launches that do not fill the device.
enum class Path { separable, general, short_general };

struct TeamLayout {
  /// The threads that share a cell. The more of it a thread's registers hold, the less passes through scratch.
  int parts;
  /// How many of a batch's cells a team takes.
  int cells;
  /// The most that a thread may use.
  int registers;

  constexpr bool operator==(const TeamLayout&) const = default;
};

template <class Real>
constexpr TeamLayout team_layout(int dim, int degree, Path path) {
  const int n = degree + 1, cells = batch_cells<Real>(dim, degree);
  if (!is_gpu<Exec>) return {1, cells, 64};
  // By degree and path, for doubles.
  constexpr TeamLayout in_3d[max_degree][3] = {
      {{1, 64, 72}, {1, 64, 128}, {1, 64, 128}}, {{1, 32, 168}, {3, 32, 128}, {3, 32, 128}},
      {{4, 32, 96}, {4, 16, 128}, {16, 8, 128}}, {{5, 12, 168}, {5, 12, 168}, {25, 6, 128}},
      {{36, 4, 72}, {36, 4, 128}, {36, 4, 128}}, {{49, 5, 80}, {49, 5, 128}, {49, 5, 128}},
      {{64, 2, 80}, {64, 2, 168}, {64, 2, 168}}, {{81, 2, 96}, {81, 2, 168}, {81, 2, 168}}};
  const int held_values = (path == Path::separable ? 8 : 20) + 3 * n + (degree <= 3 ? 2 * n * n : 0);
  TeamLayout layout =
      dim == 3 ? in_3d[degree - 1][int(path)] : TeamLayout{degree <= 3 ? 1 : n, cells, 2 * held_values + 16};
  if (sizeof(Real) == 4) layout.registers = layout.registers / 2 + 16;
  return layout;
}

/// Below this many cells, more threads for each cell finish sooner.
template <class Real>
bool is_short(const Launch<Real>& launch, int dim, int degree) {
  return std::int64_t(launch.batches) * batch_cells<Real>(dim, degree) < 4000;
}

}  // namespace keel::helmholtz::detail
