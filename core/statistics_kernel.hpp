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
    RunCursor<run_length> run(walk, runs);
    Running running;
    Values values[packs];
    if constexpr (is_gpu<Exec>) {
      // Each run is loaded while the one before it is summed.
      if (run.is_done()) return {};
      Values next[packs];
      int next_count = run.count();
      load(next, field + run.offset(), next_count);
      do {
        const int count = next_count;
        KEEL_UNROLL
        for (int k = 0; k < packs; ++k) values[k] = next[k];
        run.advance();
        if (!run.is_done()) load(next, field + run.offset(), next_count = run.count());
        running.add(values, count);
      } while (!run.is_done());
    } else {
      for (; !run.is_done(); run.advance()) {
        const Real* first = field + run.offset();
        for (int left = run.count(); left > 0; left -= batch, first += batch * walk.step) {
          load(values, first, left);
          running.add(values, min(left, int(batch)));
        }
      }
    }
    return running.total();
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(Values (&values)[packs], const Real* first, int count) const {
    constexpr int width = Values::width;
    const std::int64_t step = walk.step;
    if (count < batch) {
      KEEL_UNROLL
      for (int k = 0; k < packs; ++k, first += width * step, count -= width) {
        values[k] = Values::generate([&](int lane) { return lane < count ? first[lane * step] : quiet_nan<Real>; });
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
  ReductionWork work = work_of<Exec>(walk, running_sum_capacity / Body::run_length);
  work.results = layout.outer.size();
  work.interleaved = layout.interleaved();
  if constexpr (!is_gpu<Exec>) {
    // A host thread takes interleaved results in turn, so a turn's points must still be in the cache for the next.
    const auto points = max<std::int64_t>(running_sum_capacity / max<std::int64_t>(work.interleaved, 1), 2048);
    const auto run_points = std::clamp<std::int64_t>(walk.line_length, 1, Body::run_length);
    work.items_per_call = int(points / (ceil_div(run_points, Body::batch) * Body::batch));
  }
  reduce.run(exec, work, Body{walk.runs > 0 ? data + layout.origin : data, layout.outer, walk},
             StoreStatistics{results});
}

extern template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&,
                                       const float*, const FieldLayout&, Statistics*);
extern template void launch_statistics(const Kokkos::DefaultExecutionSpace&, const MergingReduce<Statistics>&,
                                       const double*, const FieldLayout&, Statistics*);

}  // namespace keel::detail
