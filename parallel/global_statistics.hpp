/// The statistics of a field that is spread over ranks, with the same bits for any number of ranks and any tiling.
#pragma once

#include <keel/core/field_statistics.hpp>
#include <keel/parallel/global_merge.hpp>

namespace keel {

/// `FieldStatistics` of each rank's tile, merged in one collective. A tile may be empty. All calls are collective.
template <class Exec = Kokkos::DefaultExecutionSpace>
class GlobalFieldStatistics {
 public:
  template <class View>
  GlobalFieldStatistics(const Exec& exec, Communicator comm, const View& tile, const FieldAxes& axes = {})
      : comm_(std::move(comm)),
        local_(comm_.collectively([&] { return FieldStatistics<Exec>(exec, tile, axes); })),
        merged_(local_.size() + 1) {
    require_same_on_all_ranks(comm_, local_.size(), "keel::GlobalFieldStatistics: the number of results");
  }

  std::int64_t size() const { return local_.size(); }

  /// Waits for `exec`, and gives every rank the results, which last until the next call.
  template <class View>
  std::span<Statistics> operator()(const Exec& exec, const View& tile) {
    // The last entry counts the ranks that failed, which spares a second collective.
    std::exception_ptr failure;
    merged_.back() = {};
    try {
      const std::span<Statistics> local = local_(exec, tile);
      std::copy(local.begin(), local.end(), merged_.begin());
    } catch (...) {
      failure = std::current_exception();
      std::fill(merged_.begin(), merged_.end(), Statistics{});
      merged_.back().add(1);
    }
    all_merge(comm_, std::span(merged_));
    if (!merged_.back().is_empty()) {
      comm_.collectively([&] {
        if (failure) std::rethrow_exception(failure);
      });
    }
    return std::span(merged_).first(size());
  }

 private:
  Communicator comm_;
  FieldStatistics<Exec> local_;
  std::vector<Statistics> merged_;
};

/// For use now and then: it allocates.
template <class Exec, class View>
std::vector<Statistics> field_statistics(const Exec& exec, const Communicator& comm, const View& tile,
                                         const FieldAxes& axes = {}) {
  GlobalFieldStatistics<Exec> statistics(exec, comm, tile, axes);
  const std::span<Statistics> results = statistics(exec, tile);
  return {results.begin(), results.end()};
}

}  // namespace keel
