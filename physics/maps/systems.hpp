/// The maps that ship with Keel. Every operation rounds, in the order written, so orbits have the same bits everywhere.
#pragma once

#include <Kokkos_Core.hpp>
#include <keel/core/pack.hpp>

namespace keel::maps {

/// x, y.
template <class Real>
using Point = Kokkos::Array<Real, 2>;

/// x <- (r x)(1 - x), for `sweep`.
struct Logistic {
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Real x, Real r) const {
    return (r * x) * (1 - x);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real tangent(Real x, Real r, Real dx) const {
    return (r * (1 - (x + x))) * dx;
  }

  /// An orbit that dies out takes long to reach 0, but soon gets so small that 1 - x rounds to 1.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION auto simplifies(Real x, Real r) const {
    return (abs(r) <= 1) & (abs(x) <= epsilon<typename Real::value_type> / 4);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real simplified(Real x, Real r) const {
    return r * x;
  }
};

/// (x, y) <- ((1 - (a x) x) + y, b x), for `sweep` over a.
struct Henon {
  double b = 0.3;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Point<Real> operator()(const Point<Real>& p, Real a) const {
    return {(1 - (a * p[0]) * p[0]) + p[1], Real(b) * p[0]};
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Point<Real> tangent(const Point<Real>& p, Real a, const Point<Real>& dp) const {
    return {dp[1] - ((a + a) * p[0]) * dp[0], Real(b) * dp[0]};
  }
};

namespace detail {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real squared_modulus(const Point<Real>& z) {
  return z[0] * z[0] + z[1] * z[1];
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Point<Real> square_plus(const Point<Real>& z, const Point<Real>& c) {
  return {(z[0] * z[0] - z[1] * z[1]) + c[0], (z[0] + z[0]) * z[1] + c[1]};
}

/// |z| >= R gives |z^2 + c| >= R^2 - |c|. Where that is 1% more than R, no rounding can bring an orbit back.
template <class Real, class T>
KOKKOS_FORCEINLINE_FUNCTION auto square_plus_stays_out(const Point<Real>& c, T radius) {
  const T largest_c = radius * max(radius - T(1.01), T(0));
  return squared_modulus(c) < largest_c * largest_c;
}

}  // namespace detail

/// z <- z^2 + c, for `escape_time`: c is the grid point, and z starts at (x0, y0).
struct Mandelbrot {
  double x0 = 0, y0 = 0;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Point<Real> start(const Point<Real>& /*c*/) const {
    return {Real(x0), Real(y0)};
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Point<Real> operator()(const Point<Real>& z, const Point<Real>& c) const {
    return detail::square_plus(z, c);
  }

  template <class Real, class T>
  KOKKOS_FORCEINLINE_FUNCTION auto escape_is_final(const Point<Real>& c, T radius) const {
    return detail::square_plus_stays_out(c, radius);
  }

  /// In the main cardioid and the period-2 disc, a cycle attracts the orbit of 0, which stays within |z| < 2. Rounding
  /// acts like a shift of c by a few epsilon at each step; the margin keeps c thousands of times as far from the edge.
  template <class Real, class T>
  KOKKOS_FORCEINLINE_FUNCTION auto never_escapes(const Point<Real>& c, T radius) const {
    constexpr T margin = sizeof(T) == 8 ? 1e-7 : 1e-3;
    const T bound = x0 == 0 && y0 == 0 && radius >= 2 ? -margin : -infinity<T>;
    const Real from_cusp = c[0] - 0.25, from_centre = c[0] + 1, yy = c[1] * c[1];
    const Real q = from_cusp * from_cusp + yy;
    return (q * (q + from_cusp) - 0.25 * yy < bound) | (from_centre * from_centre + yy < bound + T(0.0625));
  }
};

/// z <- z^2 + c, for `escape_time`: c is (cx, cy), and z starts at the grid point.
struct Julia {
  double cx = 0, cy = 0;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Point<Real> start(const Point<Real>& point) const {
    return point;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Point<Real> operator()(const Point<Real>& z, const Point<Real>& /*point*/) const {
    return detail::square_plus(z, Point<Real>{Real(cx), Real(cy)});
  }

  template <class Real, class T>
  KOKKOS_FORCEINLINE_FUNCTION auto escape_is_final(const Point<Real>& /*point*/, T radius) const {
    return detail::square_plus_stays_out(Point<Real>{Real(cx), Real(cy)}, radius);
  }
};

}  // namespace keel::maps
