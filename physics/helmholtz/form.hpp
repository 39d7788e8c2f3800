/// What a cell loop does at each quadrature point.
///
/// A form is a functor `template <class Point> KOKKOS_FUNCTION void operator()(Point& point) const`. It finds u and
/// its gradient in `point`, and leaves there what multiplies the test function and its gradient.
#pragma once

#include <keel/core/reciprocal.hpp>
#include <keel/physics/helmholtz/detail/batch.hpp>

namespace keel::helmholtz {

/// The same quadrature point of several cells on the host, or of one cell on a GPU.
template <class Real, int Dim>
struct QuadraturePoint {
  static constexpr int dim = Dim;

  Number<Real> position[Dim];
  Number<Real> value;
  Number<Real> gradient[Dim];
  /// Where a `PointField` holds this point.
  std::int64_t slot;
};

/// A number for each quadrature point, in the order of the loop that made it: see `CellLoop::point_field`.
template <class Real>
struct PointField {
  Vector<const Real> values;

  template <int Dim>
  KOKKOS_FORCEINLINE_FUNCTION Number<Real> operator()(const QuadraturePoint<Real, Dim>& point) const {
    return Number<Real>::load(values.data() + point.slot);
  }
};

/// Makes a coefficient of a functor c(x, y, z); z is 0 in 2D. One that takes any number type is called with packs.
template <class Function>
struct OfPosition {
  Function function;

  template <class Real, int Dim>
  KOKKOS_FORCEINLINE_FUNCTION Number<Real> operator()(const QuadraturePoint<Real, Dim>& point) const {
    using Value = Number<Real>;
    const Value x = point.position[0], y = point.position[1], z = Dim == 3 ? point.position[Dim - 1] : Value(0);
    if constexpr (std::is_invocable_v<const Function&, Value, Value, Value>) {
      return function(x, y, z);
    } else {
      return Value::generate([&](int lane) { return function(x[lane], y[lane], z[lane]); });
    }
  }
};

/// c = 10 / (0.05 + 2 |x|^2), the varying coefficient of deal.II's step-64.
struct PeakedCoefficient {
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION Value operator()(Value x, Value y, Value z) const {
    return 5 * reciprocal(x * x + (y * y + z * z + Value(0.025)));
  }
};

/// (grad u, grad v) + (c u, v). Loops know this form, and have a shorter path for it on Cartesian cells.
/// `coefficient(point)` may read the point's position and slot.
template <class Coefficient>
struct HelmholtzForm {
  Coefficient coefficient;

  template <class Point>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Point& point) const {
    point.value *= coefficient(point);
  }
};

template <class Form>
inline constexpr bool is_helmholtz_form = false;
template <class Coefficient>
inline constexpr bool is_helmholtz_form<HelmholtzForm<Coefficient>> = true;

}  // namespace keel::helmholtz
