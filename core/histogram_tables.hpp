/// The tables in which the histogram kernel counts.
#pragma once

#include <bit>
#include <keel/core/bin_finder.hpp>
#include <keel/core/team_primitives.hpp>

namespace keel::detail {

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

/// A weight as one integer for each bin of a reproducible sum.
struct WeightSlices {
  std::int64_t slices[kept_bins];
};

/// Adds to one copy of a result's table. A host thread has its own.
template <class Exec, bool is_weighted>
struct TableTallies {
  static constexpr int words = is_weighted ? HistogramTables::weighted_words : 1;
  std::int64_t* table;

  KOKKOS_FORCEINLINE_FUNCTION void add(int place, const WeightSlices& weight, std::int64_t count = 1) const {
    constexpr int half_bits = HistogramTables::half_bits;
    add_word(place, 0, count);
    KEEL_UNROLL
    for (int bin = 0; bin < (is_weighted ? kept_bins : 0); ++bin) {
      add_word(place, 1 + 2 * bin, weight.slices[bin] >> half_bits);
      add_word(place, 2 + 2 * bin, weight.slices[bin] & ((1 << half_bits) - 1));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_non_finite(int place, double weight) const {
    add_word(place, words - 2, !(weight < 0));
    add_word(place, words - 1, !(weight > 0));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_word(int place, int index, std::int64_t amount) const {
    std::int64_t& word = table[place * words + index];
    if constexpr (!is_gpu<Exec>) {
      word += amount;
    } else if (amount != 0) {
      Kokkos::atomic_add(&word, amount);
    }
  }
};

/// A GPU team's tallies in its scratch memory, whose atomic additions are quick only on 32 bits. Weighted tallies have
/// several copies side by side, so that the threads of a warp seldom meet.
template <bool is_weighted>
struct ScratchTallies {
  static constexpr int words = is_weighted ? 1 + 2 * kept_bins : 1;
  static constexpr int most_words = 10'000;
  /// The values that one copy has room for.
  static constexpr std::int64_t capacity = is_weighted ? running_sum_capacity : std::numeric_limits<int>::max();

  /// A power of two, or 0 if there is no room for one.
  static int copies_for(int tallies) {
    return int(std::bit_floor(unsigned(min(most_words / words / tallies, is_weighted ? 16 : 1))));
  }

  unsigned* own_copy;
  int copies;

  KOKKOS_FORCEINLINE_FUNCTION unsigned& word(int place, int index) const {
    return own_copy[is_weighted ? (place * words + index) * copies : place];
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(int place, const WeightSlices& weight) const {
    add_in_scratch(word(place, 0), 1);
    KEEL_UNROLL
    for (int bin = 0; bin < (is_weighted ? kept_bins : 0); ++bin) {
      if (weight.slices[bin] == 0) continue;
      const auto low = unsigned(weight.slices[bin]);
      const bool carries = add_in_scratch(word(place, 1 + 2 * bin), low) > ~low;
      add_in_scratch(word(place, 2 + 2 * bin), unsigned(weight.slices[bin] >> 32) + carries);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION WeightSlices weight(int place) const {
    WeightSlices sum{};
    for (int bin = 0; bin < (is_weighted ? kept_bins : 0); ++bin) {
      sum.slices[bin] = std::int64_t(std::uint64_t(word(place, 2 + 2 * bin)) << 32 | word(place, 1 + 2 * bin));
    }
    return sum;
  }
};

}  // namespace keel::detail
