#pragma once

#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/stress/detail/time_step.hpp>

namespace keel::md {

template <class Exec>
struct SumRows {
  const double* values;
  int row_length;
  double* totals;

  KOKKOS_INLINE_FUNCTION void operator()(const typename Kokkos::TeamPolicy<Exec>::member_type& team) const {
    const double* row = values + std::int64_t(team.league_rank()) * row_length;
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, row_length), [&](int k, double& sum) { sum += row[k]; }, total);
    Kokkos::single(Kokkos::PerTeam(team), [&] { totals[team.league_rank()] = total; });
  }
};

/// Holds samples until the host asks for them. A step leaves one set of sums for each team in a slot, and one kernel
/// adds up all the slots when they are full, so that a sample costs no launch of its own.
template <class Exec>
class SampleBuffer {
 public:
  static constexpr int slots = 16;

  /// Starts again, with room for `samples`.
  void reset(const Exec& exec, std::size_t samples) {
    make_room(exec, totals_, samples * SampleSum::count, "keel::Dynamics::samples");
    summed_ = 0;
  }

  /// `taken` is the number of samples whose steps are sure to have run.
  void set_teams(const Exec& exec, int teams, std::size_t taken) {
    if (teams == teams_) return;
    sum_slots(exec, taken);
    teams_ = teams;
    make_room(exec, team_sums_, std::size_t(slots) * SampleSum::count * teams, "keel::Dynamics::team_sums");
  }

  /// Where the step that is launched next leaves its sums. Samples come in order.
  double* slot_for(const Exec& exec, std::size_t sample) {
    if (sample == summed_ + slots) sum_slots(exec, sample);
    return &team_sums_.data()[(sample - summed_) * SampleSum::count * teams_];
  }

  /// The steps of the samples from `taken` on did nothing, and will be launched again.
  void take_back(std::size_t taken) { summed_ = std::min(summed_, taken); }

  void sum_slots(const Exec& exec, std::size_t taken) {
    if (taken == summed_) return;
    const Kokkos::TeamPolicy<Exec> rows(exec, int(taken - summed_) * SampleSum::count, is_gpu<Exec> ? 256 : 1);
    Kokkos::parallel_for("keel::Dynamics::sum_samples", lightweight(rows),
                         SumRows<Exec>{team_sums_.data(), teams_, totals_.data() + summed_ * SampleSum::count});
    summed_ = taken;
  }

  /// The samples taken since `reset`, summed over ranks. Collective; waits for `exec`.
  std::vector<Measurement> collect(const Exec& exec, const Communicator& comm, std::span<const std::int64_t> steps,
                                   double volume) {
    if (steps.empty()) return {};
    sum_slots(exec, steps.size());
    fence(exec, "keel::Dynamics::samples");
    all_reduce(comm, std::span(totals_.data(), steps.size() * SampleSum::count), MPI_SUM);
    std::vector<Measurement> samples(steps.size());
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const double* sums = &totals_(k * SampleSum::count);
      const double* kinetic = sums + SampleSum::kinetic;
      samples[k] = {steps[k], sums[SampleSum::energy], (kinetic[0] + kinetic[1] + kinetic[2]) / 2};
      for (int c = 0; c < 6; ++c) {
        samples[k].kinetic_pressure[c] = kinetic[c] / volume;
        samples[k].virial_pressure[c] = sums[SampleSum::virial + c] / volume;
      }
    }
    return samples;
  }

  std::size_t device_bytes() const { return bytes_of(team_sums_); }

 private:
  DeviceArray<double, Exec> team_sums_;
  Kokkos::View<double*, PinnedSpace> totals_;
  int teams_ = 0;
  std::size_t summed_ = 0;
};

}  // namespace keel::md
