#include <algorithm>
#include <iomanip>
#include <keel/core/error.hpp>
#include <keel/core/histogram_kernel.hpp>

namespace keel {

Bins::Bins(int count, double lower, double upper, bool is_logarithmic) : is_logarithmic_(is_logarithmic) {
  if (count < 1 || count > most) throw InputError("a histogram has from 1 to ", most, " bins, not ", count);
  const auto refuse = [&](const char* reason) {
    throw InputError("there are no ", count, is_logarithmic ? " logarithmic" : "", " bins from ", std::setprecision(17),
                     lower, " to ", upper, ": ", reason);
  };
  if (!std::isfinite(lower) || !std::isfinite(upper) || lower >= upper) refuse("the ends must be finite and rise");
  if (is_logarithmic && lower <= 0) refuse("the ends must be positive");

  // Halves keep the widest range finite, and otherwise give the edges of NumPy's linspace.
  const double half = std::isfinite(upper - lower) ? 1 : 0.5;
  const double from = is_logarithmic ? std::log10(lower) : half * lower;
  const double width = ((is_logarithmic ? std::log10(upper) : half * upper) - from) / count;
  edges_.assign(count + 1, lower);
  for (int k = 1; k < count; ++k) {
    const double position = from + rounded_product(double(k), width);
    edges_[k] = is_logarithmic ? std::pow(10.0, position) : position / half;
  }
  edges_.back() = upper;
  if (std::ranges::adjacent_find(edges_, std::greater_equal()) != edges_.end()) refuse("their edges would not differ");
}

std::vector<std::int64_t> Histogram::counts() const {
  std::vector<std::int64_t> result(bins_.count());
  for (std::size_t bin = 0; bin < result.size(); ++bin) result[bin] = tallies_[bin].count;
  return result;
}

std::vector<double> Histogram::weights() const {
  std::vector<double> result(bins_.count());
  for (std::size_t bin = 0; bin < result.size(); ++bin) result[bin] = tallies_[bin].weight.value();
  return result;
}

void Histogram::merge(const Histogram& other) {
  if (bins_ != other.bins_) throw InputError("keel::Histogram::merge: the two histograms have different bins");
  for (std::size_t k = 0; k < tallies_.size(); ++k) tallies_[k].merge(other.tallies_[k]);
}

namespace detail {

BinFinder BinFinder::of(const Bins& bins, const double* edges) {
  BinFinder finder{edges, bins.edges().front(), bins.edges().back(), bins.count(), bins.is_logarithmic()};
  const auto coordinate = [&](double value) { return bins.is_logarithmic() ? std::log2(value) : value; };
  const double from = coordinate(finder.lower), to = coordinate(finder.upper);
  finder.origin = from;
  finder.bins_per_unit = bins.count() / (to - from);
  const double largest = std::max(std::abs(from), std::abs(to)) + (bins.is_logarithmic() ? 1 : 0);
  const double margin =
      (32 * epsilon<double> * largest + (bins.is_logarithmic() ? log2_error : 0)) * finder.bins_per_unit;
  const double smallest = bins.is_logarithmic() ? finder.lower : bins.edges()[1] - finder.lower;
  // Where the arithmetic overflows or underflows, every value is looked up.
  const bool can_estimate = std::isnormal(finder.bins_per_unit) && std::isnormal(smallest);
  finder.sure_within = can_estimate ? 0.5 - margin : -1;
  return finder;
}

template void launch_histogram(const Kokkos::DefaultExecutionSpace&, const HistogramTables&, const Field<float>&,
                               const Field<float>&, int);
template void launch_histogram(const Kokkos::DefaultExecutionSpace&, const HistogramTables&, const Field<double>&,
                               const Field<double>&, int);

}  // namespace detail
}  // namespace keel
