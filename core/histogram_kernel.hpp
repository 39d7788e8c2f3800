/// The kernels behind `FieldHistogram`. The library holds them compiled for the default execution space.
#pragma once

#include <keel/core/bin_finder.hpp>
#include <keel/core/grid_walk.hpp>
#include <keel/core/histogram_tables.hpp>

namespace keel::detail {

template <class Real>
struct Field {
  const Real* data = nullptr;
  FieldLayout layout{};
};

template <class Exec, class Real, bool is_weighted>
struct TallyRuns {
  using Team = typename Kokkos::TeamPolicy<Exec>::member_type;
  using Values = Pack<double>;
  using Table = TableTallies<Exec, is_weighted>;
  using Scratch = ScratchTallies<is_weighted>;
  static constexpr int team_size = is_gpu<Exec> ? 256 : 1, run_length = is_gpu<Exec> ? 8 : 512;
  static constexpr int packs = is_gpu<Exec> ? 8 : 4, batch = packs * Values::width;

  HistogramTables tables;
  const Real *values, *weights;
  AxisList value_results, weight_results;
  GridWalk value_walk, weight_walk;
  int slots, level;
  /// If not 0, a team counts in its scratch memory first.
  int scratch_copies;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int result = team.league_rank() % int(tables.results), slot = team.league_rank() / int(tables.results);
    const Table table{tables.table(result, slot % tables.copies)};
    ItemRange runs = share_of_items<Exec>(value_walk.runs, slot, slots, team_size);
    runs.begin += team.team_rank();
    if constexpr (is_gpu<Exec>) {
      if (scratch_copies > 0) return tally_in_scratch(team, result, runs, table);
    }
    tally(result, runs, table, table);
  }

  KOKKOS_FORCEINLINE_FUNCTION int scratch_words() const { return tables.tallies * scratch_copies * Scratch::words; }

  KOKKOS_FORCEINLINE_FUNCTION void tally_in_scratch(const Team& team, int result, const ItemRange& runs,
                                                    const Table& table) const {
    auto* words = team_array<unsigned>(team, scratch_words());
    const Scratch scratch{words + (team.team_rank() & (scratch_copies - 1)), scratch_copies};
    for (int k = team.team_rank(); k < scratch_words(); k += team_size) words[k] = 0;
    team.team_barrier();
    tally(result, runs, scratch, table);
    team.team_barrier();
    for (int place = team.team_rank() / scratch_copies; place < tables.tallies; place += team_size / scratch_copies) {
      table.add(place, scratch.weight(place), scratch.word(place, 0));
    }
  }

  template <class Tallies>
  KOKKOS_FORCEINLINE_FUNCTION void tally(int result, const ItemRange& runs, const Tallies& tallies,
                                         const Table& table) const {
    const BinFinder find = tables.finders[tables.has_finder_for_each_result ? result : 0];
    const Real* field = values + value_results.offset_of(result);
    const Real* field_weights = is_weighted ? weights + weight_results.offset_of(result) : nullptr;
    RunCursor<run_length> weight_run(weight_walk, runs);
    for (RunCursor<run_length> run(value_walk, runs); !run.is_done(); run.advance(), weight_run.advance()) {
      for (int first = 0; first < run.count(); first += batch) {
        const int count = min(run.count() - first, +batch);
        Values loaded[packs], factors[packs];
        load(field + run.offset(), value_walk.step, first, count, loaded);
        if constexpr (is_weighted) load(field_weights + weight_run.offset(), weight_walk.step, first, count, factors);
        int places[batch];
        find(loaded, places);
        if constexpr (is_weighted) {
          KEEL_UNROLL
          for (int k = 0; k < packs; ++k) {
            add_weights(factors[k], places + k * Values::width, count - k * Values::width, tallies, table);
          }
        } else {
          KEEL_UNROLL
          for (int k = 0; k < batch; ++k) {
            if (k < count) tallies.add(places[k], {});
          }
        }
        if (run_length == batch) break;
      }
    }
  }

  /// `count` values from the `first` of a run on, and copies of the last for the rest.
  KOKKOS_FORCEINLINE_FUNCTION static void load(const Real* run, std::int64_t step, int first, int count,
                                               Values (&loaded)[packs]) {
    constexpr int width = Values::width;
    run += first * step;
    KEEL_UNROLL
    for (int k = 0; k < packs; ++k) {
      if (width > 1 && step == 1 && (k + 1) * width <= count) {
        loaded[k] = convert<double>(Pack<Real, width>::load(run + k * width));
      } else {
        loaded[k] = Values::generate([&](int lane) { return run[min(k * width + lane, count - 1) * step]; });
      }
    }
  }

  template <class Tallies>
  KOKKOS_FORCEINLINE_FUNCTION void add_weights(Values factors, const int* places, int count, const Tallies& tallies,
                                               const Table& table) const {
    const auto is_finite = abs(factors) < infinity<double>;
    const Values finite[1] = {select(is_finite, factors, 0)};
    LaneBins<Values::width> bins;
    bins.deposit(finite, power_of_two(-unit_exponent(level)));
    for (int lane = 0; lane < min(count, +Values::width); ++lane) {
      tallies.add(places[lane], {{bins.lane(0, lane), bins.lane(1, lane), bins.lane(2, lane)}});
      if (!all(is_finite) && !(abs(factors[lane]) < infinity<double>))
        table.note_non_finite(places[lane], factors[lane]);
    }
  }
};

/// Adds up the copies of one tally, and clears them.
struct CollectTally {
  HistogramTables tables;
  int level;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    constexpr int words = HistogramTables::weighted_words;
    std::int64_t sums[words] = {};
    for (int copy = 0; copy < tables.copies; ++copy) {
      std::int64_t* tally =
          tables.table(index / tables.tallies, copy) + index % tables.tallies * tables.words_per_tally;
      KEEL_UNROLL
      for (int k = 0; k < words; ++k) {
        if (k >= tables.words_per_tally) continue;
        sums[k] += tally[k];
        tally[k] = 0;
      }
    }
    const auto bin = [&](int k) {
      return WideInteger<2>::from(sums[1 + 2 * k]).shifted(HistogramTables::half_bits) +=
             WideInteger<2>::from(sums[2 + 2 * k]);
    };
    NonFiniteTerms non_finite;
    if (sums[words - 2] > 0) non_finite.add(infinity<double>);
    if (sums[words - 1] > 0) non_finite.add(-infinity<double>);
    tables.totals[index] = {sums[0], ReproducibleSum({bin(0), bin(1), bin(2)}, level, non_finite)};
  }
};

template <bool is_weighted, class Exec, class Real>
void launch_tallies(const Exec& exec, const HistogramTables& tables, const Field<Real>& field,
                    const Field<Real>& weights, int level) {
  using Kernel = TallyRuns<Exec, Real, is_weighted>;
  constexpr int team_size = Kernel::team_size, run_length = Kernel::run_length;
  const AxisList &grid = field.layout.grid, &weight_grid = weights.layout.grid;
  const GridWalk walk = plan_walk(grid, run_length, is_gpu<Exec>, grid, weight_grid);
  if (walk.runs == 0 || tables.results == 0) return;
  const int scratch_copies = is_gpu<Exec> ? Kernel::Scratch::copies_for(tables.tallies) : 0;
  const std::int64_t busy_slots =
      is_gpu<Exec> ? ceil_div<std::int64_t>(exec.concurrency() / team_size, tables.results) : tables.copies;
  std::int64_t slots = min(ceil_div(walk.runs, is_gpu<Exec> ? team_size : 4), busy_slots);
  if (scratch_copies > 0) {
    const std::int64_t turns_with_room = Kernel::Scratch::capacity * scratch_copies / (team_size * run_length);
    slots = max(slots, ceil_div(walk.runs, turns_with_room * team_size));
  }
  const Kernel kernel{tables,
                      field.data + field.layout.origin,
                      weights.data + weights.layout.origin,
                      field.layout.outer,
                      weights.layout.outer,
                      walk,
                      plan_walk(weight_grid, run_length, is_gpu<Exec>, grid, weight_grid),
                      int(slots),
                      level,
                      scratch_copies};
  using Bounds = Kokkos::LaunchBounds<team_size, is_weighted ? 2 : 4>;
  Kokkos::TeamPolicy<Exec, Bounds> teams(exec, int(tables.results * slots), team_size);
  teams.set_scratch_size(0, Kokkos::PerTeam(team_array_bytes<unsigned>(kernel.scratch_words() + 2)));
  Kokkos::parallel_for("keel::FieldHistogram::tally", lightweight(teams), kernel);
}

/// `weights.data` is null, or all finite weights fit the bins of `level`.
template <class Exec, class Real>
void launch_histogram(const Exec& exec, const HistogramTables& tables, const Field<Real>& field,
                      const Field<Real>& weights, int level) {
  if (weights.data) {
    launch_tallies<true>(exec, tables, field, weights, level);
  } else {
    launch_tallies<false>(exec, tables, field, field, level);
  }
  Kokkos::parallel_for("keel::FieldHistogram::collect", index_range(exec, tables.results * tables.tallies),
                       CollectTally{tables, level});
}

extern template void launch_histogram(const Kokkos::DefaultExecutionSpace&, const HistogramTables&, const Field<float>&,
                                      const Field<float>&, int);
extern template void launch_histogram(const Kokkos::DefaultExecutionSpace&, const HistogramTables&,
                                      const Field<double>&, const Field<double>&, int);

}  // namespace keel::detail
