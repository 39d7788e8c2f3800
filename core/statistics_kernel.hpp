/// The kernel behind `FieldStatistics`. The library holds it compiled for the default execution space.
#pragma once

#include <keel/core/grid_walk.hpp>
#include <keel/core/statistics.hpp>

namespace keel::detail {

template <class Exec, class Real>
struct StatisticsOfRuns {
  using Running = RunningStatistics<Real>;
  using Values = typename Running::Values;

  /// A GPU thread keeps 64 bytes in flight.
  static constexpr int packs = is_gpu<Exec> ? 64 / int(sizeof(Real)) : 4;
  static constexpr int batch = packs * Values::width;
  static constexpr int run_length = is_gpu<Exec> ? batch : 512;

  const Real* origin;
  AxisList outer;
  GridWalk walk;

  KOKKOS_FORCEINLINE_FUNCTION Statistics operator()(std::int64_t result, const ItemRange& runs) const {
    const Real* field = origin + outer.offset_of(result);
    Running running;
    for (RunCursor<run_length> run(walk, runs); !run.is_done(); run.advance()) {
      const Real* first = field + run.offset();
      int left = run.count();
      do {
        Values values[packs];
        load(values, first, left);
        running.add(values, min(left, int(batch)));
        first += batch * walk.step;
        left -= batch;
      } while (run_length > batch && left > 0);
    }
    return running.total();
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(Values (&values)[packs], const Real* first, int count) const {
    constexpr int width = Values::width;
    const std::int64_t step = walk.step;
    if (count < batch) {
      KEEL_UNROLL
      for (int k = 0; k < packs; ++k) {
        values[k] = Values::generate(
            [&](int lane) { return k * width + lane < count ? first[(k * width + lane) * step] : quiet_nan<Real>; });
      }
    } else if (width > 1 && step == 1) {
      KEEL_UNROLL
      for (int k = 0; k < packs; ++k) values[k] = Values::load(first + k * width);
    } else {
      KEEL_UNROLL
      for (int k = 0; k < packs; ++k, first += width * step) {
        values[k] = Values::generate([&](int lane) { return first[lane * step]; });
      }
    }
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
  using Body = StatisticsOfRuns<Exec, Real>;
  const GridWalk walk = plan_walk(layout.grid, Body::run_length, is_gpu<Exec>);
  ReductionWork work{.items = walk.runs,
                     .items_per_call = running_sum_capacity / Body::run_length,
                     .items_per_thread = is_gpu<Exec> ? 1 : 8,
                     .results = layout.outer.size(),
                     .interleaved = layout.interleaved()};
  if constexpr (!is_gpu<Exec>) {
    // A host thread takes interleaved results in turn, so a turn's points must still be in the cache for the next.
    work.items_per_call = int(max<std::int64_t>(work.items_per_call / max<std::int64_t>(work.interleaved, 1), 2));
  }
  reduce.run(exec, work, Body{walk.runs > 0 ? data + layout.origin : data, layout.outer, walk},
             StoreStatistics{results});
}

extern template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&,
                                       const float*, const FieldLayout&, Statistics*);
extern template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&,
                                       const double*, const FieldLayout&, Statistics*);

}  // namespace keel::detail
