#include <cmath>
#include <keel/physics/helmholtz/basis.hpp>
#include <numbers>
#include <utility>

namespace keel::helmholtz {
namespace {

using Wide = long double;
constexpr int newton_steps = 10;

struct Legendre {
  Wide value, slope;
};

/// For x inside (-1, 1).
Legendre legendre(int degree, Wide x) {
  Wide value = x, below = 1;
  for (int k = 2; k <= degree; ++k) below = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * below) / k);
  return {value, degree * (below - x * value) / (1 - x * x)};
}

}  // namespace

QuadratureRule gauss_rule(int count) {
  QuadratureRule rule;
  for (int i = 0; i < count; ++i) {
    Wide x = -std::cos(std::numbers::pi * (i + 0.75) / (count + 0.5));
    for (int step = 0; step < newton_steps; ++step) x -= legendre(count, x).value / legendre(count, x).slope;
    const Wide slope = legendre(count, x).slope;
    rule.points.push_back(double((1 + x) / 2));
    rule.weights.push_back(double(1 / ((1 - x * x) * slope * slope)));
  }
  return rule;
}

std::vector<double> lobatto_points(int count) {
  const int degree = count - 1;
  std::vector<double> points{0};
  for (int i = 1; i < degree; ++i) {
    Wide x = -std::cos(std::numbers::pi * i / degree);
    for (int step = 0; step < newton_steps; ++step) {
      const Legendre p = legendre(degree, x);
      x += (1 - x * x) * p.slope / (degree * count * p.value);
    }
    points.push_back(double((1 + x) / 2));
  }
  points.push_back(1);
  return points;
}

LagrangeTable::LagrangeTable(const std::vector<double>& nodes, const std::vector<double>& points) {
  for (const Wide x : points) {
    for (const Wide own : nodes) {
      Wide value = 1, slope = 0;
      for (const Wide other : nodes) {
        if (other == own) continue;
        slope = (slope * (x - other) + value) / (own - other);
        value *= (x - other) / (own - other);
      }
      values.push_back(double(value));
      slopes.push_back(double(slope));
    }
  }
}

std::vector<double> half_interval_values(int count) {
  const std::vector<double> nodes = lobatto_points(count);
  std::vector<double> halved(2 * nodes.size());
  for (int k = 0; k < 2 * count; ++k) halved[k] = (nodes[k % count] + (k < count ? 0 : 1)) / 2;
  return LagrangeTable(nodes, halved).values;
}

}  // namespace keel::helmholtz
