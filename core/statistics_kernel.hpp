/// The kernel behind `FieldStatistics`. The library holds it compiled for the default execution space.
#pragma once

#include <keel/core/plane_walk.hpp>
#include <keel/core/statistics.hpp>

namespace keel::detail {

template <class Exec, class Real>
struct StatisticsOfPlanes {
  /// A GPU thread reads 64 bytes at a time.
  static constexpr int packs = is_gpu<Exec> ? 64 / int(sizeof(Real)) : 4;
  using Reader = StretchReader<Real, packs>;

  const Real* origin;
  AxisList outer;
  PlaneWalk walk;

  KOKKOS_FORCEINLINE_FUNCTION Statistics operator()(std::int64_t result, const ItemRange& points) const {
    Reader reader(walk, origin + outer.offset_of(result), points);
    RunningStatistics<Real> running;
    // Each batch is on its way while the one before it is summed.
    typename Reader::Values values[packs] = {}, next[packs] = {};
    for (int count = 0; count > 0 || !reader.is_done();) {
      const int next_count = reader.is_done() ? 0 : reader.read(next);
      if (count > 0) running.add(values, count);
      KEEL_UNROLL
      for (int k = 0; k < packs; ++k) values[k] = next[k];
      count = next_count;
    }
    return running.total();
  }
};

struct StoreStatistics {
  Statistics* results;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t result, const Statistics& total) const {
    results[result] = total;
  }
};

template <class Exec, class Real>
void launch_statistics(const Exec& exec, const MergingReduce<Statistics, Exec>& reduce, const Real* data,
                       const FieldLayout& layout, Statistics* results) {
  using Body = StatisticsOfPlanes<Exec, Real>;
  const std::int64_t interleaved = layout.interleaved();
  const PlaneWalk walk = plan_planes(layout.grid, reduce.step_in_stretches(interleaved));
  // The first thread of a warp starts each plane, and so takes more than its share of small ones.
  const std::int64_t first_share = ceil_div(walk.plane_points, walk.step) * walk.step;
  const std::int64_t capacity = running_sum_capacity / ceil_div(first_share, walk.plane_points);
  // A host thread takes interleaved results in turn, so a turn's points must still be in the cache for the next.
  const std::int64_t turn = is_gpu<Exec> ? capacity : capacity / std::clamp<std::int64_t>(interleaved, 1, 16);
  const ReductionWork work{.items = walk.points,
                           .items_per_call = int(turn),
                           .items_per_thread = is_gpu<Exec> ? Body::packs : 1024,
                           .results = layout.outer.size(),
                           .interleaved = interleaved,
                           .in_stretches = true};
  reduce.run(exec, work, Body{walk.points > 0 ? data + layout.origin : data, layout.outer, walk},
             StoreStatistics{results});
}

extern template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&,
                                       const float*, const FieldLayout&, Statistics*);
extern template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&,
                                       const double*, const FieldLayout&, Statistics*);

}  // namespace keel::detail
