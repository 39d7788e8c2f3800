/// Pair potentials for the dynamics. A potential is a functor like `LennardJones`: it names its number of parameters
/// and maps a squared distance to `PairTerms`, for `Real` a float, a double or a `Pack` of either.
#pragma once

#include <array>
#include <keel/core/reciprocal.hpp>
#include <vector>

namespace keel {

template <class Real>
struct PairTerms {
  /// u(r)
  Real energy;
  /// -u'(r) / r, so that the force on i is this times r_i - r_j.
  Real force_over_distance;
};

/// u(r) = 4 epsilon [(sigma / r)^12 - (sigma / r)^6]
struct LennardJones {
  static constexpr int parameter_count = 2;

  static std::array<double, 2> parameters(double epsilon, double sigma) {
    return {48 * epsilon * std::pow(sigma, 12), 24 * epsilon * std::pow(sigma, 6)};
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerms<Real> operator()(Real squared_distance, const Real* parameters) const {
    const Real inverse_2 = reciprocal(squared_distance), inverse_6 = inverse_2 * inverse_2 * inverse_2;
    const Real virial_over_inverse_6 = parameters[0] * inverse_6 - parameters[1];
    return {(virial_over_inverse_6 - parameters[1]) * inverse_6 * Real(1.0 / 12),
            virial_over_inverse_6 * inverse_6 * inverse_2};
  }
};

/// How a potential ends at its cutoff rc.
enum class Truncation {
  /// u(r)
  plain,
  /// u(r) - u(rc)
  shifted,
  /// u(r) - u(rc) - (r - rc) u'(rc)
  force_shifted
};

template <class Potential>
struct PairInteraction {
  /// From 0, in either order.
  int first_type = 0, second_type = 0;
  std::array<double, Potential::parameter_count> parameters{};
  double cutoff = 0;
};

/// One interaction for each pair of types.
template <class Potential>
struct ForceField {
  std::vector<PairInteraction<Potential>> pairs{};
  Truncation truncation = Truncation::plain;
  Potential potential{};

  double longest_cutoff() const {
    double longest = 0;
    for (const auto& pair : pairs) longest = max(longest, pair.cutoff);
    return longest;
  }
};

}  // namespace keel
