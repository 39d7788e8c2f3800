#include <keel/core/error.hpp>
#include <keel/core/math.hpp>
#include <keel/io/stress/sample_schedule.hpp>

namespace keel {
namespace {

constexpr std::int64_t longest_block = std::int64_t{1} << 52;

}  // namespace

SampleSchedule::SampleSchedule(std::int64_t steps_per_block, std::int64_t first_step)
    : steps_per_block_(steps_per_block), first_step_(first_step) {
  if (steps_per_block < 1 || steps_per_block > longest_block) {
    throw InputError("keel::SampleSchedule: a block has 1 to 2^52 steps, not ", steps_per_block);
  }
}

SampleSchedule SampleSchedule::linear(std::int64_t interval, std::int64_t steps_per_block, std::int64_t first_step) {
  SampleSchedule schedule(steps_per_block, first_step);
  if (interval < 1 || interval > longest_block) {
    throw InputError("keel::SampleSchedule: samples are 1 to 2^52 steps apart, not ", interval);
  }
  const std::int64_t samples = ceil_div(steps_per_block, interval);
  if (samples > most_samples_per_block) {
    throw InputError("keel::SampleSchedule: a block holds up to ", most_samples_per_block, " samples, not ", samples);
  }
  schedule.interval_ = interval;
  schedule.steps_per_block_ = samples * interval;
  for (std::int64_t sample = 0; sample < samples; ++sample) schedule.offsets_.push_back(sample * interval);
  return schedule;
}

SampleSchedule SampleSchedule::logarithmic(double base, std::int64_t steps_per_block, std::int64_t first_step) {
  SampleSchedule schedule(steps_per_block, first_step);
  if (!(base >= 1.001 && std::isfinite(base))) {
    throw InputError("keel::SampleSchedule: the base must be at least 1.001, not ", base);
  }
  schedule.base_ = base;
  schedule.offsets_ = {0};
  for (int power = 0; std::pow(base, power) < double(steps_per_block); ++power) {
    const auto offset = std::int64_t(std::pow(base, power));
    if (offset > schedule.offsets_.back()) schedule.offsets_.push_back(offset);
  }
  return schedule;
}

}  // namespace keel
