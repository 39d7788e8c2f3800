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
  const bool is_separable = path == Path::separable, is_double = sizeof(Real) == 8;
  if (!is_gpu<Exec>) return {1, cells, 64};
  if (dim == 3 && degree <= 4) {
    constexpr TeamLayout layouts[4][3] = {{{1, 64, 72}, {1, 64, 128}, {1, 64, 128}},
                                          {{1, 32, 168}, {3, 32, 128}, {3, 32, 128}},
                                          {{4, 32, 96}, {4, 16, 128}, {16, 8, 128}},
                                          {{5, 12, 168}, {5, 6, 168}, {25, 6, 128}}};
    TeamLayout layout = layouts[degree - 1][int(path)];
    if (!is_double) layout.registers = layout.registers / 2 + 16;
    return layout;
  }
  const int stage_values = is_separable ? 8 + 3 * n : 10 * dim + (dim + 1) * n;
  const int parts = dim == 2 && degree <= 3 ? 1 : tensor_size(n, dim - 1);
  const int held_values = parts == 1 ? 2 * n * n : 0;
  return {parts, cells, (is_double ? 2 : 1) * (stage_values + held_values) + 16 + held_values / 4};
}

template <class Real>
bool is_short(const Launch<Real>& launch, int dim, int degree) {
  return std::int64_t(launch.batches) * batch_cells<Real>(dim, degree) < 4000;
}

}  // namespace keel::helmholtz::detail
