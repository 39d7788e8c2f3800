#pragma once

#include <keel/core/field_statistics.hpp>

namespace keel {

/// `FieldStatistics` for hundreds of results or more, which a second kernel rounds to summaries. One host core would
/// take longer over that than a GPU takes to read the field.
template <class Exec = Kokkos::DefaultExecutionSpace>
class FieldSummaries {
  using Unrounded = Kokkos::View<Statistics*, typename Exec::memory_space>;

 public:
  template <class View>
  FieldSummaries(const Exec& exec, const View& field, const FieldAxes& axes = {})
      : statistics_(exec, field, axes),
        unrounded_(allocate<Unrounded>(exec, "keel::FieldSummaries::statistics", statistics_.size())),
        on_host_(exec, "keel::FieldSummaries::results", statistics_.size()) {}

  /// Waits for the summaries, which last until the next call.
  template <class View>
  std::span<Summary> operator()(const Exec& exec, const View& field,
                                NonFinite non_finite = NonFinite::propagate) const {
    statistics_(exec, field, unrounded_);
    return on_host_.receive(exec, [&](Summary* target) {
      Kokkos::parallel_for("keel::FieldSummaries", index_range(exec, statistics_.size()),
                           Summarise{unrounded_.data(), target, non_finite});
    });
  }

  struct Summarise {
    const Statistics* unrounded;
    Summary* summaries;
    NonFinite non_finite;

    KOKKOS_FUNCTION void operator()(std::int64_t k) const { summaries[k] = unrounded[k].summary(non_finite); }
  };

 private:
  FieldStatistics<Exec> statistics_;
  Unrounded unrounded_;
  HostResults<Summary> on_host_;
};

}  // namespace keel
