/// The arithmetic of the cell kernel: what each of its stages does to one line.
#pragma once

#include <keel/core/team_primitives.hpp>
#include <keel/physics/helmholtz/detail/line_geometry.hpp>
#include <keel/physics/helmholtz/detail/lines.hpp>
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
class LineStages {
  using Value = Number<Real>;
  using Point = QuadraturePoint<Real, Dim>;
  static constexpr int cells = batch_cells<Real>(Dim, N - 1), slot_step = cells * tensor_size(N, Dim - 1);

 public:
  static constexpr int fields = Separable ? 2 : Dim;

  /// One line in each field. Field 0 holds values, and the others derivatives.
  struct Lines {
    Value* first;
    int stride, field_size;

    KOKKOS_FORCEINLINE_FUNCTION FoldedLine<Value, N> load(int field) const {
      return fold(load_line<N>(first + field * field_size, stride));
    }
    KOKKOS_FORCEINLINE_FUNCTION void store(int field, const FoldedLine<Value, N>& line) const {
      store_line(unfold(line), first + field * field_size, stride);
    }
  };

  LineStages(const LineMatrices& matrices, const Form& form)
      : values_(matrices.values),
        derivatives_(Separable ? matrices.curvatures : matrices.slopes),
        test_values_(matrices.test_values),
        test_slopes_(matrices.test_slopes),
        form_(form) {
    for (int i = 0; i < N; ++i) points_[i] = Real(matrices.points[i]);
  }

  KOKKOS_FORCEINLINE_FUNCTION const Form& form() const { return form_; }
  KOKKOS_FORCEINLINE_FUNCTION const Real* points() const { return points_; }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate_column(const Line<Value, N>& gathered, Lines lines) const {
    const auto u = fold(gathered);
    lines.store(0, values_(u));
    lines.store(fields - 1, derivatives_(u));
  }

  KOKKOS_FORCEINLINE_FUNCTION void evaluate_y(Lines from, Lines to, const CartesianCell<Real, Dim>& box) const {
    const auto u = from.load(0);
    to.store(0, values_(u));
    if constexpr (Separable) {
      to.store(1, values_(box.conductance[2] * from.load(1), box.conductance[1] * derivatives_(u)));
    } else {
      to.store(1, derivatives_(u));
      to.store(2, values_(from.load(2)));
    }
  }

  /// `across` holds the line's y and z, and `slot` is that of its first point.
  KOKKOS_FORCEINLINE_FUNCTION void work_on_cartesian_line(Lines lines, const CartesianCell<Real, Dim>& box,
                                                          const Real (&across)[Dim], std::int64_t slot) const {
    const auto u = lines.load(0);
    const auto rest = Dim == 3 ? lines.load(1) : box.conductance[1] * lines.load(1);
    Line<Value, N> result = unfold(values_(rest, box.conductance[0] * derivatives_(u)));
    const Line<Value, N> value = unfold(values_(u));

    Point point;
    KEEL_UNROLL
    for (int a = 1; a < Dim; ++a) point.position[a] = box.corner[a] + across[a] * box.length[a];
    KEEL_UNROLL
    for (int i = 0; i < N; ++i) {
      point.position[0] = box.corner[0] + points_[i] * box.length[0];
      point.slot = slot + i * slot_step;
      result.at[i] += form_.coefficient(point) * box.volume * value.at[i];
    }
    lines.store(0, test_values_(fold(result)));
  }

  /// `curved` starts at the frame of the line's first point, if the cell has one for each.
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION void work_on_mapped_line(Lines lines, const Launch<Real>& launch, Rows rows,
                                                       GeometryRows<Real, cells> curved, const Real (&across)[Dim],
                                                       std::int64_t slot) const {
    const auto u = lines.load(0);
    Jet jet{unfold(values_(u)), {unfold(derivatives_(u))}};
    KEEL_UNROLL
    for (int a = 1; a < Dim; ++a) jet.slope[a] = unfold(values_(lines.load(a)));

    const Real unit = launch.unit_length;
    if (launch.kind == CellKind::multilinear) {
      const LinearFrame<Real, Dim> frames(rows, across, unit);
      KEEL_UNROLL
      for (int i = 0; i < N; ++i) {
        const Frame<Real, Dim> frame = frames.at(points_[i], unit);
        apply_form(jet, i, slot, frame, {frame, unit});
      }
    } else if (launch.kind == CellKind::curved) {
      constexpr int frame_rows = geometry_rows(CellKind::affine, Dim, N - 1);
      for_registers<N>([&](int i) {
        const int row = i * tensor_size(N, Dim - 1) * frame_rows;
        if constexpr (!is_gpu<Exec>)
          prefetch_share<frame_rows * cells, 1>(curved.first + (row + 2 * frame_rows) * cells, 0);
        const auto frame = stored_frame<Dim>(curved, row);
        apply_form(jet, i, slot, frame, {frame, unit});
      });
    } else {
      const auto corner = launch.kind == CellKind::affine ? stored_frame<Dim>(rows, 0) : cartesian_frame<Dim>(rows);
      const LinearFrame<Real, Dim> frames(corner, across, unit);
      const Metric<Real, Dim> metric(corner, unit);
      for_registers<N>([&](int i) { apply_form(jet, i, slot, frames.at(points_[i], unit), metric); });
    }

    lines.store(0, test_slopes_(fold(jet.slope[0]), test_values_(fold(jet.value))));
    KEEL_UNROLL
    for (int a = 1; a < Dim; ++a) lines.store(a, test_values_(fold(jet.slope[a])));
  }

  KOKKOS_FORCEINLINE_FUNCTION void test_y(Lines from, Lines to) const {
    if constexpr (Separable) {
      to.store(0, test_values_(from.load(0)));
    } else {
      to.store(0, test_slopes_(from.load(1), test_values_(from.load(0))));
      to.store(2, test_values_(from.load(2)));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Line<Value, N> test_column(Lines lines) const {
    if constexpr (Separable) {
      return unfold(test_values_(lines.load(0)));
    } else {
      return unfold(test_slopes_(lines.load(fields - 1), test_values_(lines.load(0))));
    }
  }

 private:
  /// A function at the points of a line, with its derivatives in the reference cell.
  struct Jet {
    Line<Value, N> value, slope[Dim];
  };

  KOKKOS_FORCEINLINE_FUNCTION void apply_form(Jet& jet, int i, std::int64_t slot, const Frame<Real, Dim>& frame,
                                              const Metric<Real, Dim>& metric) const {
    auto& slope = jet.slope;
    Point point;
    point.value = jet.value.at[i];
    point.slot = slot + i * slot_step;
    KEEL_UNROLL
    for (int c = 0; c < Dim; ++c) {
      point.position[c] = frame.position[c];
      Value sum = metric.normal[0][c] * slope[0].at[i] + metric.normal[1][c] * slope[1].at[i];
      if constexpr (Dim == 3) sum += metric.normal[2][c] * slope[2].at[i];
      point.gradient[c] = metric.inverse_volume * sum;
    }
    form_(point);
    jet.value.at[i] = metric.volume * point.value;
    KEEL_UNROLL
    for (int a = 0; a < Dim; ++a) {
      slope[a].at[i] = metric.normal[a][0] * point.gradient[0] + metric.normal[a][1] * point.gradient[1];
      if constexpr (Dim == 3) slope[a].at[i] += metric.normal[a][2] * point.gradient[2];
    }
  }

  Real points_[N];
  FoldedMatrix<Real, N, Parity::keeps> values_;
  FoldedMatrix<Real, N, Separable ? Parity::keeps : Parity::swaps> derivatives_;
  FoldedMatrix<Real, N, Parity::keeps> test_values_;
  FoldedMatrix<Real, N, Parity::swaps> test_slopes_;
  Form form_;
};

}  // namespace keel::helmholtz::detail
