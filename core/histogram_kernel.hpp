/// The kernels behind `FieldHistogram`. The library holds them compiled for the default execution space.
#pragma once

#include <keel/core/grid_walk.hpp>
#include <keel/core/histogram.hpp>

namespace keel::detail {

/// Estimates a value's bin, and looks it up among the edges only if it lies close to one.
struct BinFinder {
  const double* edges;
  double lower, upper;
  int count;
  bool is_logarithmic;
  double origin = 0, bins_per_unit = 0;
  /// How far from the middle of a bin, in bins, the estimate is certain.
  double sure_within = 0;

  /// `edges` is a copy of those of `bins` that the kernel can read.
  static BinFinder of(const Bins& bins, const double* edges);

  KOKKOS_FORCEINLINE_FUNCTION double coordinate(double value) const { return is_logarithmic ? log2(value) : value; }

  /// The place in `Histogram::tallies`.
  KOKKOS_FORCEINLINE_FUNCTION int operator()(double value) const {
    if (!(value >= lower && value <= upper)) return count + (value < lower ? 0 : value > upper ? 1 : 2);
    const double position = min((coordinate(value) - origin) * bins_per_unit, count - 0x1p-20);
    const int estimate = int(position);
    if (abs(position - estimate - 0.5) < sure_within) return estimate;
    if (estimate >= 0 && edges[estimate] <= value && value < edges[estimate + 1]) return estimate;
    int first = 0;
    for (int end = count; end - first > 1;) {
      const int middle = (first + end) / 2;
      (edges[middle] <= value ? first : end) = middle;
    }
    return first;
  }
};

template <class Real>
struct Field {
  const Real* data = nullptr;
  FieldLayout layout{};
};

/// Tallies as integers that add in any order. Each result has several copies of its table, so that threads seldom
/// meet. All words are zero between launches.
struct HistogramTables {
  /// A count; each slice of the weight in two halves, which leaves room for 2^39 values; and how many weights were
  /// infinite upwards and downwards, NaN counting as both.
  static constexpr int weighted_words = 1 + 2 * kept_bins + 2, half_bits = bin_bits / 2;

  const BinFinder* finders;
  bool has_finder_for_each_result;
  std::int64_t results;
  int tallies, copies, words_per_tally;
  std::int64_t* words;
  Tally* totals;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t* table(std::int64_t result, int copy) const {
    return words + (result * copies + copy) * tallies * words_per_tally;
  }
};

template <class Exec, class Real>
struct TallyRuns {
  using Team = typename Kokkos::TeamPolicy<Exec>::member_type;
  static constexpr int run_length = is_gpu<Exec> ? 8 : 512;

  HistogramTables tables;
  const Real *values, *weights;
  AxisList value_results, weight_results;
  GridWalk value_walk, weight_walk;
  int slots, level;
  /// If not 0, a team counts in its scratch memory first.
  int scratch_tallies;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int result = team.league_rank() % int(tables.results), slot = team.league_rank() / int(tables.results);
    const BinFinder find = tables.finders[tables.has_finder_for_each_result ? result : 0];
    std::int64_t* table = tables.table(result, slot % tables.copies);
    ItemRange runs = share_of_items<Exec>(value_walk.runs, slot, slots, team.team_size());
    runs.begin += team.team_rank();
    const Real* field = values + value_results.offset_of(result);
    if (weights) {
      tally_weights(find, table, runs, field, weights + weight_results.offset_of(result));
    } else if (is_gpu<Exec> && scratch_tallies > 0) {
      auto* counts = static_cast<unsigned*>(team.team_shmem().get_shmem(scratch_tallies * sizeof(unsigned)));
      for (int k = team.team_rank(); k < scratch_tallies; k += team.team_size()) counts[k] = 0;
      team.team_barrier();
      tally_values(find, counts, runs, field);
      team.team_barrier();
      for (int k = team.team_rank(); k < scratch_tallies; k += team.team_size()) add<std::int64_t>(table[k], counts[k]);
    } else {
      tally_values(find, table, runs, field);
    }
  }

  /// A host thread has its own table.
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION static void add(Word& word, std::type_identity_t<Word> amount) {
    if constexpr (!is_gpu<Exec>) {
      word += amount;
    } else if (amount != 0) {
      Kokkos::atomic_add(&word, amount);
    }
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION void tally_values(const BinFinder& find, Word* counts, const ItemRange& runs,
                                                const Real* field) const {
    constexpr int batch = 8;
    const std::int64_t step = value_walk.step;
    for (RunCursor<run_length> run(value_walk, runs); !run.is_done(); run.advance()) {
      const Real* next = field + run.offset();
      int left = run.count();
      for (; left >= batch; left -= batch) {
        Real loaded[batch];
        KEEL_UNROLL
        for (int k = 0; k < batch; ++k, next += step) loaded[k] = *next;
        KEEL_UNROLL
        for (const Real value : loaded) add(counts[find(value)], 1);
      }
      for (; left > 0; --left, next += step) add(counts[find(*next)], 1);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void tally_weights(const BinFinder& find, std::int64_t* table, const ItemRange& runs,
                                                 const Real* field, const Real* field_weights) const {
    constexpr int half_bits = HistogramTables::half_bits, words = HistogramTables::weighted_words;
    RunCursor<run_length> weight_run(weight_walk, runs);
    for (RunCursor<run_length> run(value_walk, runs); !run.is_done(); run.advance(), weight_run.advance()) {
      for (int k = 0, count = run.count(); k < count; ++k) {
        const double weight = field_weights[weight_run.offset() + k * weight_walk.step];
        std::int64_t* tally = table + std::int64_t(words) * find(field[run.offset() + k * value_walk.step]);
        add(tally[0], 1);
        if (!(abs(weight) < infinity<double>)) {
          add(tally[words - 2], !(weight < 0));
          add(tally[words - 1], !(weight > 0));
          continue;
        }
        LaneBins<1> slices;
        const Pack<double, 1> term[1] = {weight};
        slices.deposit(term, power_of_two(-unit_exponent(level)));
        KEEL_UNROLL
        for (int bin = 0; bin < kept_bins; ++bin) {
          const auto slice = std::int64_t(slices.total(bin).words[0]);
          add(tally[1 + 2 * bin], slice >> half_bits);
          add(tally[2 + 2 * bin], slice & ((1 << half_bits) - 1));
        }
      }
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

/// `weights.data` is null, or all finite weights fit the bins of `level`.
template <class Exec, class Real>
void launch_histogram(const Exec& exec, const HistogramTables& tables, const Field<Real>& field,
                      const Field<Real>& weights, int level) {
  using Kernel = TallyRuns<Exec, Real>;
  constexpr int team_size = is_gpu<Exec> ? 256 : 1, most_scratch_tallies = 8192 + Histogram::outlier_kinds;
  const AxisList &grid = field.layout.grid, &weight_grid = weights.data ? weights.layout.grid : grid;
  const GridWalk walk = plan_walk(grid, Kernel::run_length, is_gpu<Exec>, grid, weight_grid);
  if (walk.runs > 0 && tables.results > 0) {
    const std::int64_t most_slots =
        is_gpu<Exec> ? ceil_div<std::int64_t>(exec.concurrency() / team_size, tables.results) : tables.copies;
    const auto slots = int(min(ceil_div(walk.runs, 4 * team_size), most_slots));
    const int scratch_tallies = is_gpu<Exec> && tables.tallies <= most_scratch_tallies ? tables.tallies : 0;
    const Kernel kernel{tables,
                        field.data + field.layout.origin,
                        weights.data ? weights.data + weights.layout.origin : nullptr,
                        field.layout.outer,
                        weights.layout.outer,
                        walk,
                        plan_walk(weight_grid, Kernel::run_length, is_gpu<Exec>, grid, weight_grid),
                        slots,
                        level,
                        scratch_tallies};
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<team_size, 4>> teams(exec, int(tables.results * slots), team_size);
    teams.set_scratch_size(0, Kokkos::PerTeam(ceil_div(scratch_tallies, 2) * 2 * sizeof(unsigned)));
    Kokkos::parallel_for("keel::FieldHistogram::tally", lightweight(teams), kernel);
  }
  Kokkos::parallel_for("keel::FieldHistogram::collect", index_range(exec, tables.results * tables.tallies),
                       CollectTally{tables, level});
}

extern template void launch_histogram(const Kokkos::DefaultExecutionSpace&, const HistogramTables&, const Field<float>&,
                                      const Field<float>&, int);
extern template void launch_histogram(const Kokkos::DefaultExecutionSpace&, const HistogramTables&,
                                      const Field<double>&, const Field<double>&, int);

}  // namespace keel::detail
