/// The cell kernel: sum factorisation in five stages (three in 2D), in each of which a thread owns whole lines.
///
/// The columns are gathered and taken to the quadrature points, then the lines along y. A line along x then has all
/// it needs: it is taken to the points, passed through the form, and tested. The way back mirrors the way there.
#pragma once

#include <keel/physics/helmholtz/detail/batch_access.hpp>
#include <keel/physics/helmholtz/detail/batch_geometry.hpp>
#include <keel/physics/helmholtz/detail/line_stages.hpp>
#include <keel/physics/helmholtz/detail/team_layout.hpp>

namespace keel::helmholtz::detail {

template <class Real, int Dim, int N, class Form, Path path>
class CellKernel {
  static constexpr bool is_separable = path == Path::separable;
  static constexpr TeamLayout layout = team_layout<Real>(Dim, N - 1, path);
  using Shape = BatchShape<Real, Dim, N, layout.parts, layout.cells>;
  using Stages = LineStages<Real, Dim, N, Form, is_separable>;
  using Geometry = BatchGeometry<Real, Shape, is_separable>;
  using LineIndex = typename Shape::LineIndex;
  using Lines = typename Stages::Lines;
  using Value = Number<Real>;

  /// A thread that has a plane of y and z keeps it in its registers between the stages along these axes.
  static constexpr bool holds_plane = Dim == 3 && Shape::parts == N;
  static constexpr int fields_size = Stages::fields * Shape::field_size,
                       scratch_size = fields_size + Geometry::scratch_size;

 public:
  CellKernel(const LineMatrices& matrices, const Form& form) : stages_(matrices, form) {}

  void run(const Exec& exec, const Launch<Real>& launch) const {
    CellKernel kernel = *this;
    kernel.launch_ = launch;
    kernel.cell_teams_ = Shape::teams(launch);
    // A GPU has further teams for the identity rows. The host's few teams would then be shared out unevenly.
    const int teams = is_gpu<Exec> ? kernel.cell_teams_ + ceil_div(launch.identity_count, Shape::team_size)
                                   : std::max(kernel.cell_teams_, 1);
    Kokkos::parallel_for("keel::CellLoop::cells", Shape::template policy<scratch_size, layout.registers>(exec, teams),
                         kernel);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (team.league_rank() < cell_teams_) {
      typename Shape::template Scratch<scratch_size> memory;
      Shape::for_places(team, launch_, [&](Place place) { work_on_cells(team, place, memory.data(team)); });
    }
    if (!is_gpu<Exec> || team.league_rank() >= cell_teams_) copy_identity_rows(team);
    retire(team);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void work_on_cells(const Team& team, Place place, Value* scratch) const {
    BatchAccess<Real, Shape> access(launch_, place, scratch);
    access.load_dofs();
    const Geometry geometry(launch_, place);
    if constexpr (is_gpu<Exec>) {
      prefetch_coefficient<Shape::cells * Shape::parts>(place.part * Shape::cells + place.cell, place.batch);
    }
    access.gather(team);

    Value plane[holds_plane ? Stages::fields * N * N : 1];
    const auto column = [&](LineIndex line) {
      return holds_plane ? Lines{plane + line.own, N, N * N}
                         : in_scratch(scratch + Shape::column_start(line.in_cell()), Shape::layer_stride);
    };
    const auto y_line = [&](LineIndex line) {
      return in_scratch(scratch + line.low * Shape::x_stride + line.high * Shape::layer_stride, Shape::y_stride);
    };
    const auto y_line_of_columns = [&](LineIndex line) {
      return holds_plane ? Lines{plane + line.own * N, 1, N * N} : y_line(line);
    };

    Shape::for_lines(place, [&](LineIndex line) { stages_.evaluate_column(access.column(line), column(line)); });
    const auto rows = geometry.share(scratch + fields_size);
    Shape::barrier(team);
    if constexpr (Dim == 3) {
      const CartesianCell<Real, Dim> box(rows, launch_.unit_length);
      Shape::for_lines(place, [&](LineIndex line) { stages_.evaluate_y(y_line_of_columns(line), y_line(line), box); });
      Shape::barrier(team);
    }
    work_at_points(place, scratch, geometry, rows);
    Shape::barrier(team);
    // The stage at the points had no registers to spare for these.
    if constexpr (!is_separable || Shape::own_lines > 1) access.load_dofs();
    if constexpr (Dim == 3) {
      Shape::for_lines(place, [&](LineIndex line) { stages_.test_y(y_line(line), y_line_of_columns(line)); });
      if constexpr (!holds_plane) Shape::barrier(team);
    }
    Shape::for_lines(place, [&](LineIndex line) { access.set_column(line, stages_.test_column(column(line))); });
    access.scatter(team);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Lines in_scratch(Value* first, int stride) {
    return {first, stride, Shape::field_size};
  }

  KOKKOS_FORCEINLINE_FUNCTION void work_at_points(Place place, Value* scratch, const Geometry& geometry,
                                                  typename Geometry::Rows rows) const {
    // Unrolled, the general lines of a plane would overflow the cache of instructions.
    constexpr bool is_rolled = holds_plane && !is_separable;
    const CartesianCell<Real, Dim> box(rows, launch_.unit_length);
    // Neighbouring lines are in neighbouring layers.
    const auto work_on_line = [&](LineIndex line) {
      if constexpr (!is_gpu<Exec>) prefetch_next_batch(place, line.own);
      const Lines lines =
          in_scratch(scratch + line.low * Shape::layer_stride + line.high * Shape::y_stride, Shape::x_stride);
      Real across[Dim] = {0, (Shape::own_lines > 1 && !is_rolled ? stages_.points() : launch_.tables)[line.high]};
      across[Dim - 1] = (Shape::is_shared ? launch_.tables : stages_.points())[line.low];
      const std::int64_t slot = launch_.first_point + std::int64_t(place.batch) * Shape::points +
                                (line.in_cell() * Shape::cells + place.cell);
      if constexpr (is_separable) {
        stages_.work_on_cartesian_line(lines, box, across, slot);
      } else {
        stages_.work_on_mapped_line(lines, launch_, rows, geometry.curved(line.in_cell()), across, slot);
      }
    };
    if constexpr (is_rolled) {
      KEEL_NO_UNROLL
      for (int own = 0; own < N; ++own) work_on_line(Shape::line_of(place, own));
    } else {
      Shape::for_lines(place, work_on_line);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_identity_rows(const Team& team) const {
    const int count = is_gpu<Exec> ? Shape::team_size : ceil_div(launch_.identity_count, team.league_size());
    const int first = (team.league_rank() - (is_gpu<Exec> ? cell_teams_ : 0)) * count,
              end = min(first + count, launch_.identity_count);
    for (int k = first + team.team_rank(); k < end; k += Shape::team_size) {
      launch_.v[launch_.identity_rows[k]] = launch_.u[launch_.identity_rows[k]];
    }
  }

  template <int Workers>
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_coefficient(int worker, int batch) const {
    if constexpr (requires { stages_.form().coefficient.field; }) {
      const Real* stored = stages_.form().coefficient.field;
      if (!stored) return;
      prefetch_share<Shape::points, Workers>(stored + launch_.first_point + std::int64_t(batch) * Shape::points,
                                             worker);
    }
  }

  /// The host asks for a share of the next batch with each line, so that memory and arithmetic overlap.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_next_batch(Place place, int line) const {
    constexpr int workers = Shape::cell_lines * Shape::cells / Value::width;
    constexpr int own = Shape::cells * tensor_size(N - 2, Dim), shared = Shape::cells * tensor_size(N - 1, Dim) - own;
    const int next = place.batch + 1, worker = place.cell / Value::width * Shape::cell_lines + line;
    if (next == launch_.batches || !launch_.u) return;
    prefetch_share<Shape::points, workers>(launch_.dofs + std::int64_t(next) * Shape::points, worker);
    prefetch_share<Geometry::rows * Shape::cells, workers>(Geometry(launch_, {next, 0, 0}).stored(), worker);
    prefetch_coefficient<workers>(worker, next);
    const Real* vectors[] = {launch_.u, launch_.v};
    for (const Real* vector : vectors) {
      prefetch_share<own, workers>(vector + launch_.reach[next].fresh_own, worker);
      prefetch_share<shared, workers>(vector + launch_.reach[next].fresh_shared, worker);
    }
  }

  Launch<Real> launch_{};
  int cell_teams_ = 0;
  Stages stages_;
};

}  // namespace keel::helmholtz::detail
