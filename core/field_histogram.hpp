/// Histograms of a View of float or double, of any rank and layout. They have the same bits for any number of
/// threads, any cut of the field into parts, and any back end.
#pragma once

#include <keel/core/field_statistics.hpp>
#include <keel/core/histogram_kernel.hpp>
#include <optional>

namespace keel {

/// One histogram for each outer index, for fields that give as many as the one it was set up with. `bins` has one
/// entry for all of them or one for each, with equal counts. Only the set-up allocates.
template <class Exec = Kokkos::DefaultExecutionSpace>
class FieldHistogram {
 public:
  template <class View>
  FieldHistogram(const Exec& exec, const View& field, const std::vector<Bins>& bins, FieldAxes axes = {})
      : axes_(std::move(axes)) {
    set_up(exec, field_of(field, axes_).layout.outer.size(), bins, 1);
  }

  /// `weights` has the field's value type, and its extents, or those of its grid axes alone, ghosts included.
  template <class View, class Weights>
    requires Kokkos::is_view<Weights>::value
  FieldHistogram(const Exec& exec, const View& field, const Weights& weights, const std::vector<Bins>& bins,
                 FieldAxes axes = {})
      : axes_(std::move(axes)), weight_statistics_(std::in_place, exec, weights, axes_of_weights<View, Weights>()) {
    set_up(exec, field_of(field, axes_).layout.outer.size(), bins, detail::HistogramTables::weighted_words);
  }

  /// Waits for the histograms, which last until the next call.
  template <class View>
  std::span<Histogram> operator()(const Exec& exec, const View& field) {
    if (weight_statistics_) throw InputError(name, ": the set-up had weights, and this call has none");
    return tally(exec, field_of(field, axes_), {}, detail::lowest_level);
  }

  /// Reads the weights twice, since their largest decides how they are summed.
  template <class View, class Weights>
  std::span<Histogram> operator()(const Exec& exec, const View& field, const Weights& weights) {
    static_assert(std::is_same_v<typename View::non_const_value_type, typename Weights::non_const_value_type>,
                  "keel::FieldHistogram: the weights and the field need the same value type");
    if (!weight_statistics_) throw InputError(name, ": the set-up had no weights, and this call has");
    const auto values = field_of(field, axes_), factors = field_of(weights, axes_of_weights<View, Weights>());
    const auto same_extents = [](const detail::AxisList& a, const detail::AxisList& b) {
      return std::equal(a.axes, a.axes + a.count, b.axes, b.axes + b.count,
                        [](const auto& x, const auto& y) { return x.extent == y.extent; });
    };
    if (!same_extents(values.layout.grid, factors.layout.grid) ||
        (factors.layout.outer.count > 0 && !same_extents(values.layout.outer, factors.layout.outer))) {
      throw InputError(name, ": weights of ", detail::axes_of(weights).text(), " do not fit a field of ",
                       detail::axes_of(field).text());
    }
    double largest = 0;
    for (const Statistics& part : (*weight_statistics_)(exec, weights)) {
      largest = std::fmax(largest, part.summary(NonFinite::skip).abs_max);
    }
    return tally(exec, values, factors,
                 max(detail::level_below(detail::exponent_above(largest)), detail::lowest_level));
  }

 private:
  static constexpr const char* name = "keel::FieldHistogram";
  template <class T>
  using DeviceArray = Kokkos::View<T*, typename Exec::memory_space>;

  template <class View>
  static detail::Field<typename View::non_const_value_type> field_of(const View& view, const FieldAxes& axes) {
    detail::check_field_type<Exec, View>();
    return {view.data(), detail::FieldLayout::of(detail::axes_of(view), axes, name)};
  }

  template <class View, class Weights>
  const FieldAxes& axes_of_weights() const {
    return int(View::rank) == int(Weights::rank) ? axes_ : grid_axes_;
  }

  void set_up(const Exec& exec, std::int64_t results, const std::vector<Bins>& bins, int words_per_tally) {
    if (bins.empty() || (bins.size() > 1 && std::int64_t(bins.size()) != results)) {
      throw InputError(name, ": there are ", bins.size(), " sets of bins for ", results, " histograms");
    }
    const int count = bins.front().count(), tallies = count + Histogram::outlier_kinds;
    const double bytes = 3.0 * double(results) * tallies * sizeof(Tally);
    if (bytes > 1e7) require_memory<Kokkos::HostSpace>(bytes, concat(name, " with ", results, " x ", count, " bins"));
    if (bytes > 1e7) require_memory<typename Exec::memory_space>(bytes / 2, name);
    std::vector<double> edges;
    for (const Bins& set : bins) {
      if (set.count() != count) throw InputError(name, ": the sets of bins differ in size: ", count, ", ", set.count());
      edges.insert(edges.end(), set.edges().begin(), set.edges().end());
    }
    edges_ = copy_to_device(exec, "keel::FieldHistogram::edges", edges);
    std::vector<detail::BinFinder> finders;
    finders.reserve(bins.size());
    for (const Bins& set : bins)
      finders.push_back(detail::BinFinder::of(set, edges_.data() + finders.size() * (count + 1)));
    finders_ = copy_to_device(exec, "keel::FieldHistogram::finders", finders);

    constexpr std::int64_t most_words = 1 << 22;
    const std::int64_t words = max<std::int64_t>(results, 1) * tallies * words_per_tally;
    const auto copies = int(std::clamp<std::int64_t>(most_words / words, 1, is_gpu<Exec> ? 16 : exec.concurrency()));
    words_ = allocate_zeroed<DeviceArray<std::int64_t>>(exec, "keel::FieldHistogram::tables", words * copies);
    totals_ = {exec, "keel::FieldHistogram::totals", results * tallies};
    tables_ = {finders_.data(), bins.size() > 1, results, tallies, copies, words_per_tally, words_.data(), nullptr};
    for (std::int64_t k = 0; k < results; ++k) histograms_.emplace_back(bins[bins.size() > 1 ? k : 0]);
  }

  template <class Real>
  std::span<Histogram> tally(const Exec& exec, const detail::Field<Real>& field, const detail::Field<Real>& weights,
                             int level) {
    if (field.layout.outer.size() != tables_.results) {
      throw InputError(name, ": the field gives ", field.layout.outer.size(), " results, but the set-up was for ",
                       tables_.results);
    }
    const std::span<Tally> totals = totals_.receive(exec, [&](Tally* target) {
      tables_.totals = target;
      detail::launch_histogram(exec, tables_, field, weights, level);
    });
    for (std::size_t k = 0; k < histograms_.size(); ++k) {
      std::copy_n(&totals[k * tables_.tallies], tables_.tallies, histograms_[k].tallies().begin());
    }
    return histograms_;
  }

  FieldAxes axes_, grid_axes_{.ghosts = axes_.ghosts};
  std::optional<FieldStatistics<Exec>> weight_statistics_;
  DeviceArray<double> edges_;
  DeviceArray<detail::BinFinder> finders_;
  DeviceArray<std::int64_t> words_;
  HostResults<Tally> totals_;
  detail::HistogramTables tables_{};
  std::vector<Histogram> histograms_;
};

/// For use now and then: it allocates and waits.
template <class Exec, class View>
std::vector<Histogram> field_histogram(const Exec& exec, const View& field, const Bins& bins,
                                       const FieldAxes& axes = {}) {
  FieldHistogram<Exec> histogram(exec, field, {bins}, axes);
  const std::span<Histogram> results = histogram(exec, field);
  return {results.begin(), results.end()};
}

}  // namespace keel
