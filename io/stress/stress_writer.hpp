#pragma once

#include <array>
#include <keel/core/math.hpp>
#include <keel/io/hdf5.hpp>
#include <keel/io/stress/sample_schedule.hpp>

namespace keel {

inline constexpr const char* stress_format = "stress";
inline constexpr int stress_format_version = 1;

struct StressFileOptions {
  std::filesystem::path path;
  SampleSchedule schedule;
  double dt = 0;
  IfExists if_exists = IfExists::refuse;
  /// The settings of the run, as free text.
  std::string provenance{};
};

/// Totals over all ranks at one step.
struct StressSample {
  /// (D, D) in the first entries.
  std::array<double, 16> stress{};
  double volume = 0;
  /// With k_B = 1.
  double temperature = quiet_nan<double>;
  double potential_energy = quiet_nan<double>;
};

/// Writes samples that are already on the host to a file in gamdpy's layout, a block at a time. Every call is
/// collective. If the program dies, the blocks written so far remain.
class StressWriter {
 public:
  StressWriter(const Communicator& comm, int dimensions, const StressFileOptions& options);
  StressWriter(const StressWriter&) = delete;
  StressWriter& operator=(const StressWriter&) = delete;

  /// Calls `finish` unless an exception is under way, but cannot report its failure.
  ~StressWriter();

  /// The step of the sample that comes next.
  std::int64_t next_step() const { return schedule_.step_of(size()); }
  std::int64_t size() const { return written_ + std::int64_t(held_.size()); }
  const SampleSchedule& schedule() const { return schedule_; }

  /// Takes the root's sample, and writes a block if this completes it.
  void append(const StressSample& sample);

  /// Writes the samples of an unfinished last block. None may follow.
  void finish();

 private:
  void reserve_held();
  void write_held(const std::string& group, const Shape& offset, const Shape& extents);
  void commit();

  int dimensions_;
  SampleSchedule schedule_;
  Hdf5File file_;
  std::vector<StressSample> held_;
  std::int64_t written_ = 0;
  bool is_finished_ = false;
};

}  // namespace keel
