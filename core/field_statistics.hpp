/// The statistics of a View of float or double, of any rank and layout, in one pass and one kernel.
/// The results have the same bits for any number of threads, any cut of the field into parts, and any back end.
#pragma once

#include <keel/core/device.hpp>
#include <keel/core/host_results.hpp>
#include <keel/core/statistics_kernel.hpp>
#include <span>

namespace keel {

/// For fields that give the same number of results as the one it was set up with; their grids may differ.
/// Only the set-up allocates. Calls on one object must follow each other on one instance.
template <class Exec = Kokkos::DefaultExecutionSpace>
class FieldStatistics {
 public:
  template <class View>
  FieldStatistics(const Exec& exec, const View& field, FieldAxes axes = {})
      : axes_(std::move(axes)), size_(layout_of(field).outer.size()) {
    if (size_ > many_results) {
      require_memory<typename Exec::memory_space>(2.0 * double(size_) * sizeof(Statistics),
                                                  concat(name, " with ", size_, " results"));
    }
    reduce_ = {exec, name, size_, size_};
    on_host_ = {exec, "keel::FieldStatistics::results", size_};
  }

  /// The number of results.
  std::int64_t size() const { return size_; }

  /// Waits for the results, which last until the next call.
  template <class View>
  std::span<Statistics> operator()(const Exec& exec, const View& field) const {
    return on_host_.receive(exec, [&](Statistics* target) {
      (*this)(exec, field, Kokkos::View<Statistics*, typename Exec::memory_space>(target, size_));
    });
  }

  /// Overwrites `results`, a contiguous View of `size()` Statistics that `exec` can write. Does not wait.
  template <class View, class Results>
  void operator()(const Exec& exec, const View& field, const Results& results) const {
    static_assert(Kokkos::SpaceAccessibility<Exec, typename Results::memory_space>::accessible,
                  "keel::FieldStatistics: the execution space cannot write the results");
    const detail::FieldLayout layout = layout_of(field);
    if (layout.outer.size() != size_) {
      throw InputError(name, ": the field gives ", layout.outer.size(), " results, but the set-up was for ", size_);
    }
    if (std::int64_t(results.size()) != size_ || std::int64_t(results.span()) != size_) {
      throw InputError(name, ": ", size_, " contiguous results are needed, not ", results.size(), " that span ",
                       results.span());
    }
    detail::launch_statistics<Exec, typename View::non_const_value_type>(exec, reduce_, field.data(), layout,
                                                                         results.data());
  }

 private:
  static constexpr const char* name = "keel::FieldStatistics";
  static constexpr std::int64_t many_results = 1 << 16;

  template <class View>
  detail::FieldLayout layout_of(const View& field) const {
    detail::check_field_type<Exec, View>();
    return detail::FieldLayout::of(detail::axes_of(field), axes_, name);
  }

  FieldAxes axes_;
  std::int64_t size_;
  MergingReduce<Statistics, Exec> reduce_;
  HostResults<Statistics> on_host_;
};

/// For use now and then: it allocates and waits.
template <class Exec, class View>
std::vector<Statistics> field_statistics(const Exec& exec, const View& field, const FieldAxes& axes = {}) {
  const FieldStatistics<Exec> statistics(exec, field, axes);
  const std::span<Statistics> results = statistics(exec, field);
  return {results.begin(), results.end()};
}

}  // namespace keel
