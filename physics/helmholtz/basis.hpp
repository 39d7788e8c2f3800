/// Quadrature and Lagrange polynomials on the interval [0, 1].
#pragma once

#include <vector>

namespace keel::helmholtz {

struct QuadratureRule {
  std::vector<double> points, weights;
};

QuadratureRule gauss_rule(int count);

/// The `count` Gauss-Lobatto points, in rising order: the nodes of degree `count` - 1.
std::vector<double> lobatto_points(int count);

/// The Lagrange polynomials on `nodes`, taken at `points`. Entry i * nodes.size() + j is polynomial j at point i.
struct LagrangeTable {
  LagrangeTable(const std::vector<double>& nodes, const std::vector<double>& points);

  std::vector<double> values, slopes;
};

/// The values of `count` Lobatto polynomials at the nodes of the interval's lower half, then of its upper half, as in
/// `LagrangeTable`.
std::vector<double> half_interval_values(int count);

}  // namespace keel::helmholtz
