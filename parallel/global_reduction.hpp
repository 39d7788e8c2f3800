#pragma once

#include <keel/core/reduction.hpp>
#include <keel/parallel/global_merge.hpp>

namespace keel {

/// A `Reduction` over the points of all ranks, in one kernel and one collective. `avg` divides by the number of them
/// all, and a rank may have none. All calls are collective, with the same terms on every rank.
template <class Exec, int Rank, class... Members>
class GlobalReduction {
  using Local = Reduction<Exec, Rank, Members...>;

 public:
  GlobalReduction(const Exec& exec, Communicator comm, const GridPoints<Rank>& points, const Members&... members)
      : comm_(std::move(comm)), local_(comm_.collectively([&] { return Local(exec, points, members...); })) {}

  /// Waits, and gives every rank the results, which last until the next call.
  const ReductionResults& operator()(const Exec& exec) {
    return local_.results_of(global_merge(comm_, local_.partial(exec)));
  }

  template <class Callback>
  decltype(auto) operator()(const Exec& exec, Callback&& callback) {
    return callback((*this)(exec));
  }

 private:
  Communicator comm_;
  Local local_;
};

}  // namespace keel
