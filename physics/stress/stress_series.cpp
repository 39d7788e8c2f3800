#include <algorithm>
#include <keel/core/error.hpp>
#include <keel/core/gather.hpp>
#include <keel/physics/stress/stress_series.hpp>
#include <numeric>

namespace keel {
namespace {

constexpr std::size_t fewest_samples_in_block = 8;

/// The components of the traceless symmetric stress in an orthogonal basis, each scaled to fluctuate like xy.
std::vector<std::vector<double>> shear_components(const StressSeries& series) {
  std::vector<std::vector<double>> components;
  const auto add = [&](const auto& value_of) {
    std::vector<double>& values = components.emplace_back(series.size());
    for (std::size_t sample = 0; sample < series.size(); ++sample) values[sample] = value_of(sample);
  };
  for (int a = 1; a < series.dimensions; ++a) {
    for (int b = 0; b < a; ++b) add([&](std::size_t s) { return (series.at(s, a, b) + series.at(s, b, a)) / 2; });
    const double scale = 1 / std::sqrt(2.0 * a * (a + 1));
    add([&](std::size_t s) {
      double difference = -a * series.at(s, a, a);
      for (int b = 0; b < a; ++b) difference += series.at(s, b, b);
      return scale * difference;
    });
  }
  return components;
}

double sum_of_products(const double* a, const double* b, std::size_t count) {
  using Doubles = Pack<double>;
  constexpr std::size_t chains = 8;
  Doubles sums[chains] = {};
  std::size_t k = 0;
  for (; k + chains * Doubles::width <= count; k += chains * Doubles::width) {
    for (std::size_t c = 0; c < chains; ++c) {
      sums[c] += Doubles::load(a + k + c * Doubles::width) * Doubles::load(b + k + c * Doubles::width);
    }
  }
  return std::inner_product(a + k, a + count, b + k, lane_sum(std::accumulate(sums, sums + chains, Doubles(0))));
}

struct Estimate {
  double mean, error;
};

Estimate block_estimate(const std::vector<double>& blocks) {
  const auto count = double(blocks.size());
  const double mean = std::accumulate(blocks.begin(), blocks.end(), 0.0) / count;
  double squares = 0;
  for (const double value : blocks) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count * (count - 1)))};
}

/// The autocorrelation of each block, for as many lags as have been asked for. A block owns its time origins; their
/// partners may lie in the next block.
class BlockCorrelations {
 public:
  BlockCorrelations(const StressSeries& series, std::size_t blocks, double scale)
      : components_(shear_components(series)), samples_(series.size()), blocks_(blocks), scale_(scale) {}

  std::size_t longest_lag() const { return samples_ / blocks_ / 2; }

  const std::vector<double>& at(std::size_t lag) {
    while (lag >= by_lag_.size()) add_lags(32);
    return by_lag_[lag];
  }

 private:
  /// Several lags at a time, over stretches that stay in the cache.
  void add_lags(std::size_t count) {
    constexpr std::size_t stretch = 2048;
    const std::size_t first_lag = by_lag_.size(), end_lag = std::min(first_lag + count, longest_lag() + 1);
    by_lag_.resize(end_lag, std::vector<double>(blocks_, 0.0));
    for (std::size_t block = 0; block < blocks_; ++block) {
      const std::size_t begin = samples_ * block / blocks_, end = samples_ * (block + 1) / blocks_;
      for (const std::vector<double>& values : components_) {
        for (std::size_t from = begin; from < end; from += stretch) {
          for (std::size_t lag = first_lag; lag < end_lag && from + lag < samples_; ++lag) {
            const std::size_t last = std::min(end, samples_ - lag);
            const double sum = sum_of_products(&values[from], &values[from + lag], std::min(stretch, last - from));
            by_lag_[lag][block] += scale_ * sum / double((last - begin) * components_.size());
          }
        }
      }
    }
  }

  std::vector<std::vector<double>> components_, by_lag_;
  std::size_t samples_, blocks_;
  double scale_;
};

void check_for_viscosity(const StressSeries& series, const ViscosityOptions& options) {
  if (series.dimensions < 2) throw InputError("a 1D system has no shear viscosity");
  if (series.size() < 2 * fewest_samples_in_block) {
    throw InputError("a viscosity needs at least ", 2 * fewest_samples_in_block, " samples, not ", series.size());
  }
  if (options.blocks < 2) throw InputError("an error needs at least 2 blocks, not ", options.blocks);
  if (!(series.dt.value_or(0) > 0)) throw InputError("a viscosity needs a positive time step");
  if (!(series.temperature.value_or(0) > 0)) throw InputError("a viscosity needs a positive temperature");
  const std::vector<std::int64_t>& steps = series.steps;
  for (std::size_t k = 1; k < steps.size(); ++k) {
    if (steps[k] - steps[k - 1] != steps[1] - steps[0] || steps[k] <= steps[k - 1]) {
      throw InputError("a viscosity needs evenly spaced samples, but they begin with steps ", steps[0], " and ",
                       steps[1], ", and go from ", steps[k - 1], " to ", steps[k]);
    }
  }
  const auto bad = std::find_if(series.stress.begin(), series.stress.end(), [](double s) { return !std::isfinite(s); });
  if (bad != series.stress.end()) {
    throw InputError("the stress at step ",
                     steps[(bad - series.stress.begin()) / (series.dimensions * series.dimensions)], " is ", *bad);
  }
}

}  // namespace

std::vector<double> StressSeries::times(bool from_zero) const {
  if (!dt) throw InputError("the time step of this stress series is not known");
  std::vector<double> result(size());
  for (std::size_t k = 0; k < size(); ++k) result[k] = double(steps[k] - (from_zero ? steps[0] : 0)) * *dt;
  return result;
}

void StressSeries::keep(std::size_t begin, std::size_t end, std::size_t stride) {
  if (stride == 0) throw InputError("keel::StressSeries::keep: the stride is 0");
  const std::size_t width = std::size_t(dimensions) * dimensions;
  std::size_t kept = 0;
  for (std::size_t sample = begin; sample < std::min(end, size()); sample += stride, ++kept) {
    steps[kept] = steps[sample];
    volumes[kept] = volumes[sample];
    for (std::size_t c = 0; c < width; ++c) stress[kept * width + c] = stress[sample * width + c];
  }
  steps.resize(kept);
  volumes.resize(kept);
  stress.resize(kept * width);
}

std::vector<double> StressSeries::mean_pressure() const {
  std::vector<double> mean(dimensions * dimensions, 0.0);
  for (std::size_t first = 0; first < stress.size(); first += mean.size()) {
    for (std::size_t c = 0; c < mean.size(); ++c) mean[c] -= stress[first + c];
  }
  for (double& value : mean) value /= double(size());
  return mean;
}

Viscosity green_kubo_viscosity(const StressSeries& series, const ViscosityOptions& options) {
  check_for_viscosity(series, options);
  const double interval = double(series.steps[1] - series.steps[0]) * *series.dt;
  const double volume = std::accumulate(series.volumes.begin(), series.volumes.end(), 0.0) / double(series.size());
  if (!(volume > 0)) throw InputError("a viscosity needs a positive volume, not ", volume);

  // Blocks are made fewer where that lets them hold the lags that were asked for.
  const double asked_lag = std::max(std::round(options.integration_time.value_or(0) / interval), 1.0);
  const double fitting = double(series.size()) / std::max<double>(2 * asked_lag, fewest_samples_in_block);
  if (!(fitting >= 2)) {
    throw InputError("an integration time of ", *options.integration_time,
                     " is more than a quarter of the series, which lasts ", double(series.size()) * interval);
  }
  Viscosity result;
  result.blocks = int(std::min<double>(options.blocks, fitting));
  BlockCorrelations correlations(series, result.blocks, volume / *series.temperature);

  const std::size_t last_tried = options.integration_time ? std::size_t(asked_lag) : correlations.longest_lag();
  std::size_t lag = 0;
  while (lag < last_tried && !result.has_decayed) {
    const Estimate estimate = block_estimate(correlations.at(++lag));
    result.has_decayed = estimate.mean <= estimate.error;
  }
  const std::size_t end_lag = options.integration_time ? last_tried : std::min(lag + lag / 2, last_tried);

  std::vector<double> integrals(result.blocks, 0.0);
  for (lag = 0; lag <= std::min(2 * end_lag, correlations.longest_lag()); ++lag) {
    result.autocorrelation.push_back(block_estimate(correlations.at(lag)).mean);
    for (int block = 0; block < result.blocks && lag > 0; ++block) {
      integrals[block] += interval / 2 * (correlations.at(lag - 1)[block] + correlations.at(lag)[block]);
    }
    const Estimate integral = block_estimate(integrals);
    result.times.push_back(double(lag) * interval);
    result.integral.push_back(integral.mean);
    result.integral_error.push_back(integral.error);
  }
  result.value = result.integral[end_lag];
  result.error = result.integral_error[end_lag];
  result.integration_time = result.times[end_lag];
  return result;
}

}  // namespace keel
