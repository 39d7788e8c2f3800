/// Wider packs. Each step of an orbit waits for the one before, so a core needs several packs in flight to stay busy.
#pragma once

#include <keel/core/backend.hpp>
#include <keel/core/pack.hpp>

namespace keel::maps::detail {

template <class Half>
struct TwinMask {
  Half low, high;

  KOKKOS_FORCEINLINE_FUNCTION friend TwinMask operator&(TwinMask a, TwinMask b) {
    return {a.low & b.low, a.high & b.high};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend TwinMask operator|(TwinMask a, TwinMask b) {
    return {a.low | b.low, a.high | b.high};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend TwinMask operator!(TwinMask a) { return {!a.low, !a.high}; }
  KOKKOS_FORCEINLINE_FUNCTION friend bool any(TwinMask a) { return any(a.low | a.high); }
  KOKKOS_FORCEINLINE_FUNCTION friend bool all(TwinMask a) { return all(a.low & a.high); }
};

/// Unlike ==, this tells 0 from -0 and takes a NaN for itself. On a GPU it also leaves the floating-point unit free.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Mask<T, N> same_bits(StrictPack<T, N> a, StrictPack<T, N> b) {
  using Bits = typename Pack<typename Mask<T, N>::Integer, N>::Lanes;
  return {keel::bit_cast<Bits>(a.lanes) == keel::bit_cast<Bits>(b.lanes)};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and an operator.
#define KEEL_TWIN_OPERATOR(Result, op) \
  KOKKOS_FORCEINLINE_FUNCTION friend Result operator op(Twin a, Twin b) { return {a.low op b.low, a.high op b.high}; }
#define KEEL_TWIN_FUNCTION(Result, name) \
  KOKKOS_FORCEINLINE_FUNCTION friend Result name(Twin a, Twin b) { return {name(a.low, b.low), name(a.high, b.high)}; }
// NOLINTEND(bugprone-macro-parentheses)

/// Two packs, or two twins, that act as one pack.
template <class Half>
struct Twin {
  using value_type = typename Half::value_type;
  using Mask = TwinMask<typename Half::Mask>;
  static constexpr int width = 2 * Half::width;

  Half low, high;

  Twin() = default;
  KOKKOS_FORCEINLINE_FUNCTION Twin(Half first, Half second) : low(first), high(second) {}
  template <Arithmetic Scalar>
  KOKKOS_FORCEINLINE_FUNCTION Twin(Scalar value) : low(value), high(value) {}

  KOKKOS_FORCEINLINE_FUNCTION static Twin load(const value_type* source) {
    return {Half::load(source), Half::load(source + Half::width)};
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(value_type* target) const {
    low.store(target);
    high.store(target + Half::width);
  }

  KEEL_TWIN_OPERATOR(Twin, +)
  KEEL_TWIN_OPERATOR(Twin, -)
  KEEL_TWIN_OPERATOR(Twin, *)
  KEEL_TWIN_OPERATOR(Twin, /)
  KEEL_TWIN_OPERATOR(Mask, <)
  KEEL_TWIN_OPERATOR(Mask, <=)
  KEEL_TWIN_OPERATOR(Mask, >)
  KEEL_TWIN_OPERATOR(Mask, >=)
  KEEL_TWIN_OPERATOR(Mask, ==)
  KEEL_TWIN_OPERATOR(Mask, !=)
  KEEL_TWIN_FUNCTION(Twin, min)
  KEEL_TWIN_FUNCTION(Twin, max)
  KEEL_TWIN_FUNCTION(Mask, same_bits)

  KOKKOS_FORCEINLINE_FUNCTION friend Twin operator-(Twin a) { return {-a.low, -a.high}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Twin abs(Twin a) { return {abs(a.low), abs(a.high)}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Twin sqrt(Twin a) { return {sqrt(a.low), sqrt(a.high)}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Twin select(Mask condition, Twin if_true, Twin if_false) {
    return {select(condition.low, if_true.low, if_false.low), select(condition.high, if_true.high, if_false.high)};
  }
};

#undef KEEL_TWIN_OPERATOR
#undef KEEL_TWIN_FUNCTION

/// The orbits that one thread iterates together: four packs of N on the host. A GPU has other threads to turn to.
template <class Exec, class T, int N = native_width<T>>
using Orbits = std::conditional_t<is_gpu<Exec>, StrictPack<T, 1>, Twin<Twin<StrictPack<T, N>>>>;

}  // namespace keel::maps::detail
