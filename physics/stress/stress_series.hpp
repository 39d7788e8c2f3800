#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace keel {

/// The stress tensor of one system at a series of steps.
struct StressSeries {
  int dimensions = 3;
  /// For each sample.
  std::vector<std::int64_t> steps{};
  std::vector<double> volumes{};
  /// (samples, D, D). The pressure is its negative.
  std::vector<double> stress{};
  /// The time step, and the mean kinetic temperature with k_B = 1, where the source tells them.
  std::optional<double> dt{}, temperature{};

  std::size_t size() const { return steps.size(); }
  double at(std::size_t sample, int a, int b) const { return stress[(sample * dimensions + a) * dimensions + b]; }

  /// Each sample's step times dt, counted from the first sample if `from_zero`.
  std::vector<double> times(bool from_zero = false) const;

  /// Keeps every `stride`-th of the samples from `begin` up to but excluding `end`.
  void keep(std::size_t begin, std::size_t end, std::size_t stride = 1);

  /// (D, D)
  std::vector<double> mean_pressure() const;
};

struct ViscosityOptions {
  /// Where the integral ends. By default, half as far again as where the autocorrelation first sinks into its error.
  std::optional<double> integration_time{};
  /// The error is the standard error of this many stretches of the series, or of fewer if it is short.
  int blocks = 20;
};

struct Viscosity {
  double value = 0, error = 0;
  double integration_time = 0;
  /// False if a stretch is too short for the autocorrelation to die out, so that `value` is too low.
  bool has_decayed = false;
  int blocks = 0;
  /// For each lag, up to twice the integration time: (V/T) <p(0) p(t)>, its running integral, and that one's error.
  std::vector<double> times, autocorrelation, integral, integral_error;
};

/// The Green-Kubo shear viscosity, (V/T) times the integral of <p(0) p(t)> by the trapezoid rule, averaged over the
/// independent components of the traceless symmetric pressure: five in 3D. Throws unless the samples are evenly spaced.
Viscosity green_kubo_viscosity(const StressSeries& series, const ViscosityOptions& options = {});

}  // namespace keel
