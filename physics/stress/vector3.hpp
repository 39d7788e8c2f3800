#pragma once

#include <Kokkos_Macros.hpp>

namespace keel {

/// Three numbers, or three packs. In 2D, z is 0.
template <class T>
struct Vector3 {
  T x{}, y{}, z{};

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  KOKKOS_FORCEINLINE_FUNCTION T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  template <class U>
  KOKKOS_FORCEINLINE_FUNCTION Vector3<U> as() const {
    return {U(x), U(y), U(z)};
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Vector3 operator+(Vector3 a, Vector3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Vector3 operator-(Vector3 a, Vector3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Vector3 operator*(T factor, Vector3 a) {
    return {factor * a.x, factor * a.y, factor * a.z};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend T dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  bool operator==(const Vector3&) const = default;
};

}  // namespace keel
