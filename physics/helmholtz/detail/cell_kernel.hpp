/// The cell kernel: sum factorisation in five stages (three in 2D), in each of which a thread owns one line.
///
/// The columns are gathered and taken to the quadrature points, then the lines along y. A line along x then has all
/// it needs: it is taken to the points, passed through the form, and tested. The way back mirrors the way there.
#pragma once

#include <keel/physics/helmholtz/detail/batch_access.hpp>
#include <keel/physics/helmholtz/detail/line_geometry.hpp>
#include <keel/physics/helmholtz/form.hpp>

namespace keel::helmholtz::detail {

/// The 1D matrices of a degree, row by row. Those of the test functions are transposed, and hold the quadrature
/// weights and a share of the unit of length.
struct LineMatrices {
  std::vector<double> points, values, slopes, test_values, test_slopes;
  /// The weak second derivative at the points: test_values * curvatures = test_slopes * slopes.
  std::vector<double> curvatures;
};

/// `Separable` is the path of the Helmholtz form on Cartesian cells. There the Laplacian is a sum of 1D operators, so
/// two fields suffice on the way to the points and one on the way back.
template <class Real, int Dim, int N, class Form, bool Separable>
class CellKernel {
  using Shape = BatchShape<Real, Dim, N>;
  using Value = Number<Real>;
  using Rows = GeometryRows<Real, Shape::cells>;
  using Point = QuadraturePoint<Real, Dim>;
  static constexpr int fields = Separable ? 2 : Dim;
  static constexpr int frame_rows = geometry_rows(CellKind::affine, Dim, N - 1);
  static constexpr int staged_rows = geometry_rows(Separable ? CellKind::cartesian : CellKind::multilinear, Dim, N - 1);
  static constexpr int staged_per_thread =
      Shape::is_shared ? ceil_div(staged_rows * Shape::cells, Shape::team_size) : 1;
  static constexpr int scratch_size = fields * Shape::field_size + staged_per_thread * Shape::team_size;

 public:
  CellKernel(const LineMatrices& matrices, const Form& form)
      : values_(matrices.values),
        derivatives_(Separable ? matrices.curvatures : matrices.slopes),
        test_values_(matrices.test_values),
        test_slopes_(matrices.test_slopes),
        form_(form) {
    for (int i = 0; i < N; ++i) points_[i] = Real(matrices.points[i]);
  }

  void run(const Exec& exec, const Launch<Real>& launch) const {
    CellKernel kernel = *this;
    kernel.launch_ = launch;
    const int teams = launch.batches + ceil_div(launch.identity_count, identity_rows_in_team);
    Kokkos::parallel_for("keel::CellLoop::cells", Shape::template policy<scratch_size, teams_in_flight>(exec, teams),
                         kernel);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (team.league_rank() < launch_.batches) {
      work_on_batch(team, team.league_rank());
    } else {
      copy_identity_rows(team, team.league_rank() - launch_.batches);
    }
    retire(team);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void work_on_batch(const Team& team, int batch) const {
    typename Shape::template Scratch<scratch_size> memory;
    Value* scratch = memory.data(team);
    BatchAccess<Real, Dim, N> access(team, launch_, scratch);
    access.load_dofs(team);
    const auto staged = load_geometry(team, batch);
    if constexpr (is_gpu<Exec>) prefetch(team.team_rank(), batch);

    access.before_gather(team);
    Shape::for_lines(team, [&](int line) { evaluate_column(access.gather(line), column(scratch, line)); });
    const Real* geometry = share_geometry(team, batch, staged, scratch + fields * Shape::field_size);
    Shape::barrier(team);
    if constexpr (Dim == 3) Shape::stage(team, [&](int line) { evaluate_y(scratch, geometry, line); });
    Shape::stage(team, [&](int line) { work_at_points(team, scratch, geometry, line); });
    // The stage at the points had no registers to spare for these.
    if constexpr (!Separable) access.load_dofs(team);
    if constexpr (Dim == 3) Shape::stage(team, [&](int line) { test_y(y_line(scratch, line)); });
    Shape::for_lines(team, [&](int line) { access.scatter(line, test_column(column(scratch, line))); });
    access.after_scatter(team);
  }

  /// Caps the registers of a thread at what its lines and its geometry need. Mapped cells of degree 3 gain more from a
  /// fifth team than they lose by a few spills.
  static constexpr int live_values =
      (Separable ? 8 + 3 * N : 10 * Dim + (Dim + 1) * N) + (Shape::is_shared ? 0 : fields * Shape::field_size);
  static constexpr int needed_registers = int(sizeof(Real)) / 4 * live_values + 16;
  static constexpr int registers = std::clamp(needed_registers, 32, Shape::is_shared&& N == 4 ? 96 : 255);
  static constexpr int teams_in_flight = 65536 / (registers * 32 * ceil_div(Shape::team_size, 32));
  /// About as many teams as a large GPU runs at once.
  static constexpr int prefetch_distance = 100 * teams_in_flight;
  static constexpr int identity_rows_in_team = is_gpu<Exec> ? Shape::team_size : 256;

  /// One line in each field of scratch. Field 0 holds values, and the others derivatives.
  template <int Stride>
  struct Lines {
    Value* first;

    KOKKOS_FORCEINLINE_FUNCTION FoldedLine<Value, N> load(int field) const {
      return fold(load_line<N>(first + field * Shape::field_size, Stride));
    }
    KOKKOS_FORCEINLINE_FUNCTION void store(int field, const FoldedLine<Value, N>& line) const {
      store_line(unfold(line), first + field * Shape::field_size, Stride);
    }
  };
  using Column = Lines<Shape::layer_stride>;

  KOKKOS_FORCEINLINE_FUNCTION static Column column(Value* scratch, int line) {
    return {scratch + Shape::column_start(line)};
  }
  KOKKOS_FORCEINLINE_FUNCTION static Lines<N> y_line(Value* scratch, int line) {
    return {scratch + Shape::y_row(line).start(1)};
  }

  KOKKOS_FORCEINLINE_FUNCTION int geometry_size() const {
    return geometry_rows(Separable ? CellKind::cartesian : launch_.kind, Dim, N - 1) * Shape::cells;
  }
  KOKKOS_FORCEINLINE_FUNCTION const Real* stored_geometry(int batch) const {
    return launch_.geometry + std::int64_t(batch) * geometry_size();
  }

  /// A team that shares cells copies its geometry to scratch, in two halves around the gather, so that both wait at
  /// once.
  KOKKOS_FORCEINLINE_FUNCTION Line<Real, staged_per_thread> load_geometry(const Team& team, int batch) const {
    Line<Real, staged_per_thread> staged{};
    KEEL_UNROLL
    for (int k = 0; k < staged_per_thread; ++k) {
      const int index = k * Shape::team_size + team.team_rank();
      if (Shape::is_shared && index < geometry_size()) staged.at[k] = stored_geometry(batch)[index];
    }
    return staged;
  }

  KOKKOS_FORCEINLINE_FUNCTION const Real* share_geometry(const Team& team, int batch,
                                                         const Line<Real, staged_per_thread>& staged,
                                                         Value* scratch) const {
    if (!Shape::is_shared) return stored_geometry(batch) + Shape::first_cell(team);
    store_line(staged, reinterpret_cast<Real*>(scratch) + team.team_rank(), Shape::team_size);
    return reinterpret_cast<const Real*>(scratch);
  }

  /// The factor of the second derivative along `axis` of a Cartesian cell.
  KOKKOS_FORCEINLINE_FUNCTION static Value conductance(Rows rows, int axis) {
    Value area = rows[Dim + (axis + 1) % Dim];
    if constexpr (Dim == 3) area *= rows[Dim + (axis + 2) % Dim];
    return area * rows[2 * Dim] * area;
  }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate_column(const Line<Value, N>& gathered, Column lines) const {
    const auto u = fold(gathered);
    lines.store(0, values_(u));
    lines.store(fields - 1, derivatives_(u));
  }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate_y(Value* scratch, const Real* geometry, int line) const {
    const Lines<N> lines = y_line(scratch, line);
    const auto u = lines.load(0);
    lines.store(0, values_(u));
    if constexpr (Separable) {
      const Rows rows{geometry + Shape::y_row(line).pack};
      lines.store(1, values_(conductance(rows, 2) * lines.load(1), conductance(rows, 1) * derivatives_(u)));
    } else {
      lines.store(1, derivatives_(u));
      lines.store(2, values_(lines.load(2)));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void work_at_points(const Team& team, Value* scratch, const Real* geometry,
                                                  int line) const {
    const int batch = team.league_rank(), first_cell = Shape::first_cell(team);
    const auto row = Shape::x_row(line);
    const Lines<1> lines{scratch + row.start(N)};
    const Rows rows{geometry + row.pack};
    const Real* points = Shape::is_shared ? launch_.tables : points_;
    Real across[Dim] = {0, points[Dim == 3 ? row.place : row.layer]};
    across[Dim - 1] = points[row.layer];
    const std::int64_t slot =
        launch_.first_point + std::int64_t(batch) * Shape::points + line * Shape::line_step + first_cell;
    if constexpr (Separable) {
      work_on_cartesian_line(lines, rows, across, slot);
    } else {
      const Real* curved =
          stored_geometry(batch) + line / Shape::packs * frame_rows * Shape::cells + row.pack + first_cell;
      work_on_mapped_line(lines, rows, {curved}, across, slot);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void work_on_cartesian_line(Lines<1> lines, Rows rows, const Real (&across)[Dim],
                                                          std::int64_t slot) const {
    const auto u = lines.load(0);
    const auto rest = Dim == 3 ? lines.load(1) : conductance(rows, 1) * lines.load(1);
    Line<Value, N> result = unfold(values_(rest, conductance(rows, 0) * derivatives_(u)));
    const Line<Value, N> value = unfold(values_(u));

    const Value length = launch_.unit_length * rows[Dim];
    Value volume = length;
    Point point;
    KEEL_UNROLL
    for (int a = 1; a < Dim; ++a) {
      volume *= rows[Dim + a];
      point.position[a] = rows[a] + (launch_.unit_length * across[a]) * rows[Dim + a];
    }
    KEEL_UNROLL
    for (int i = 0; i < N; ++i) {
      point.position[0] = rows[0] + points_[i] * length;
      point.slot = slot + i * (Shape::points / N);
      result.at[i] += form_.coefficient(point) * volume * value.at[i];
    }
    lines.store(0, test_values_(fold(result)));
  }

  /// `curved` starts at the frame of the line's first point, if the cell has one for each.
  KOKKOS_FORCEINLINE_FUNCTION void work_on_mapped_line(Lines<1> lines, Rows rows, Rows curved,
                                                       const Real (&across)[Dim], std::int64_t slot) const {
    const auto u = lines.load(0);
    Line<Value, N> value = unfold(values_(u)), slope[Dim];
    slope[0] = unfold(derivatives_(u));
    KEEL_UNROLL
    for (int a = 1; a < Dim; ++a) slope[a] = unfold(values_(lines.load(a)));

    const Real unit = launch_.unit_length;
    const auto apply_form = [&](int i, const Frame<Real, Dim>& frame, const Metric<Real, Dim>& metric) {
      Point point;
      point.value = value.at[i];
      point.slot = slot + i * (Shape::points / N);
      KEEL_UNROLL
      for (int c = 0; c < Dim; ++c) {
        point.position[c] = frame.position[c];
        Value sum = metric.normal[0][c] * slope[0].at[i] + metric.normal[1][c] * slope[1].at[i];
        if constexpr (Dim == 3) sum += metric.normal[2][c] * slope[2].at[i];
        point.gradient[c] = metric.inverse_volume * sum;
      }
      form_(point);
      value.at[i] = metric.volume * point.value;
      KEEL_UNROLL
      for (int a = 0; a < Dim; ++a) {
        slope[a].at[i] = metric.normal[a][0] * point.gradient[0] + metric.normal[a][1] * point.gradient[1];
        if constexpr (Dim == 3) slope[a].at[i] += metric.normal[a][2] * point.gradient[2];
      }
    };
    if (launch_.kind == CellKind::multilinear) {
      const LinearFrame<Real, Dim> frames(rows, across, unit);
      for_registers<N>([&](int i) {
        const Frame<Real, Dim> frame = frames.at(points_[i], unit);
        apply_form(i, frame, {frame, unit});
      });
    } else if (launch_.kind == CellKind::curved) {
      for_registers<N>([&](int i) {
        const auto frame = stored_frame<Dim>(curved, i * Shape::cell_lines * frame_rows);
        apply_form(i, frame, {frame, unit});
      });
    } else {
      const auto corner = launch_.kind == CellKind::affine ? stored_frame<Dim>(rows, 0) : cartesian_frame<Dim>(rows);
      const LinearFrame<Real, Dim> frames(corner, across, unit);
      const Metric<Real, Dim> metric(corner, unit);
      for_registers<N>([&](int i) { apply_form(i, frames.at(points_[i], unit), metric); });
    }

    lines.store(0, test_slopes_(fold(slope[0]), test_values_(fold(value))));
    KEEL_UNROLL
    for (int a = 1; a < Dim; ++a) lines.store(a, test_values_(fold(slope[a])));
  }

  KOKKOS_FORCEINLINE_FUNCTION void test_y(Lines<N> lines) const {
    if constexpr (Separable) {
      lines.store(0, test_values_(lines.load(0)));
    } else {
      lines.store(0, test_slopes_(lines.load(1), test_values_(lines.load(0))));
      lines.store(2, test_values_(lines.load(2)));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Value, N> test_column(Column lines) const {
    if constexpr (Separable) {
      return unfold(test_values_(lines.load(0)));
    } else {
      return unfold(test_slopes_(lines.load(fields - 1), test_values_(lines.load(0))));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_identity_rows(const Team& team, int group) const {
    const int first = group * identity_rows_in_team, end = min(first + identity_rows_in_team, launch_.identity_count);
    for (int k = first + team.team_rank(); k < end; k += Shape::team_size) {
      launch_.v[launch_.identity_rows[k]] = launch_.u[launch_.identity_rows[k]];
    }
  }

  /// Asks for what the later stages of this batch will read, and for what a later team will first wait for.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch(int thread, int batch) const {
    const auto fetch = [&](const auto* first, int count) {
      const int index = thread * int(64 / sizeof(*first));
      if (index < count) prefetch_to_l2(first + index);
    };
    if (const int later = batch + prefetch_distance; later < launch_.batches) {
      fetch(launch_.dofs + std::int64_t(later) * Shape::points, Shape::points);
      fetch(stored_geometry(later), staged_rows * Shape::cells < geometry_size() ? 0 : geometry_size());
    }
    if constexpr (requires { form_.coefficient.field; }) {
      const Real* stored = form_.coefficient.field;
      if (stored) fetch(stored + launch_.first_point + std::int64_t(batch) * Shape::points, Shape::points);
    }
  }

  Launch<Real> launch_{};
  Real points_[N];
  FoldedMatrix<Real, N, Parity::keeps> values_;
  FoldedMatrix<Real, N, Separable ? Parity::keeps : Parity::swaps> derivatives_;
  FoldedMatrix<Real, N, Parity::keeps> test_values_;
  FoldedMatrix<Real, N, Parity::swaps> test_slopes_;
  Form form_;
};

}  // namespace keel::helmholtz::detail
