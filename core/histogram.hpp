/// Counts and summed weights in bins, with the same bits for any order and grouping of the values.
#pragma once

#include <keel/core/reproducible_sum.hpp>
#include <span>
#include <vector>

namespace keel {

/// Bin k holds the values from edges[k] up to but excluding edges[k + 1]; the last holds its upper edge too.
class Bins {
 public:
  static constexpr int most = 1 << 24;

  /// These throw unless the edges are finite and all differ.
  static Bins linear(int count, double lower, double upper) { return {count, lower, upper, false}; }
  static Bins logarithmic(int count, double lower, double upper) { return {count, lower, upper, true}; }

  int count() const { return int(edges_.size()) - 1; }
  const std::vector<double>& edges() const { return edges_; }
  bool is_logarithmic() const { return is_logarithmic_; }
  bool operator==(const Bins&) const = default;

 private:
  Bins(int count, double lower, double upper, bool is_logarithmic);

  std::vector<double> edges_;
  bool is_logarithmic_;
};

/// What fell into one bin.
struct Tally {
  std::int64_t count = 0;
  /// Zero where no weights were given.
  ReproducibleSum weight{};

  KOKKOS_FORCEINLINE_FUNCTION void merge(const Tally& other) {
    count += other.count;
    weight.merge(other.weight);
  }
};

class Histogram {
 public:
  /// The tallies besides the bins'.
  static constexpr int outlier_kinds = 3;

  explicit Histogram(Bins bins) : bins_(std::move(bins)), tallies_(bins_.count() + outlier_kinds) {}

  const Bins& bins() const { return bins_; }
  const Tally& operator[](int bin) const { return tallies_[bin]; }

  /// Infinities are below or above.
  const Tally& below() const { return tallies_[bins_.count()]; }
  const Tally& above() const { return tallies_[bins_.count() + 1]; }
  const Tally& nan() const { return tallies_[bins_.count() + 2]; }

  std::vector<std::int64_t> counts() const;
  std::vector<double> weights() const;

  /// Throws unless the bins are the same.
  void merge(const Histogram& other);

  /// The bins, then below, above and NaN.
  std::span<Tally> tallies() { return tallies_; }
  std::span<const Tally> tallies() const { return tallies_; }

 private:
  Bins bins_;
  std::vector<Tally> tallies_;
};

}  // namespace keel
