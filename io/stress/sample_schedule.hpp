#pragma once

#include <cstdint>
#include <vector>

namespace keel {

/// The steps at which samples are taken: the same offsets within each of an endless row of time blocks.
class SampleSchedule {
 public:
  /// Every `interval` steps. A block is lengthened to a multiple of that, so the whole series is evenly spaced.
  static SampleSchedule linear(std::int64_t interval, std::int64_t steps_per_block, std::int64_t first_step = 0);

  /// At the offsets 0 and floor(base^n) in each block.
  static SampleSchedule logarithmic(double base, std::int64_t steps_per_block, std::int64_t first_step = 0);

  static constexpr std::int64_t most_samples_per_block = 1 << 20;

  /// The step of a sample, counted from 0 across blocks.
  std::int64_t step_of(std::int64_t sample) const {
    return first_step_ + sample / samples_per_block() * steps_per_block_ + offsets_[sample % samples_per_block()];
  }

  std::int64_t first_step() const { return first_step_; }
  std::int64_t steps_per_block() const { return steps_per_block_; }
  std::int64_t samples_per_block() const { return std::int64_t(offsets_.size()); }
  const std::vector<std::int64_t>& offsets() const { return offsets_; }

  /// The one that does not apply is 0.
  std::int64_t interval() const { return interval_; }
  double base() const { return base_; }

 private:
  SampleSchedule(std::int64_t steps_per_block, std::int64_t first_step);

  std::int64_t steps_per_block_, first_step_, interval_ = 0;
  double base_ = 0;
  std::vector<std::int64_t> offsets_;
};

}  // namespace keel
