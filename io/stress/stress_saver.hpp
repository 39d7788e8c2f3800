#pragma once

#include <keel/core/device.hpp>
#include <keel/io/stress/stress_writer.hpp>
#include <keel/parallel/global_merge.hpp>
#include <keel/physics/stress/stress_tensor.hpp>

namespace keel {

/// Saves the stress of a host code's atoms. A sample is one kernel into a buffer on the device, with no wait and no
/// message; the end of a block merges the buffer over ranks and writes it. The file's numbers have the same bits for
/// any number of ranks. Every rank makes the same calls.
///
///     keel::StressSaver<3> saver(exec, comm, {"stress.h5", keel::SampleSchedule::linear(16, 1024), dt});
///     for (step = 0; ...; ++step) {
///       ...  // forces, and velocities at the same time as the positions
///       if (saver.is_due(step)) saver.sample(exec, step, virial, mass, velocity, volume);
///     }
///     saver.finish(exec);
template <int D, class Exec = Kokkos::DefaultExecutionSpace>
class StressSaver {
 public:
  StressSaver(const Exec& exec, MPI_Comm comm, const StressFileOptions& options)
      : exec_(exec),
        comm_(comm),
        reduction_(exec),
        sums_(comm_.collectively([&] { return allocate_buffer(exec, options.schedule.samples_per_block()); })),
        host_sums_(allocate<decltype(host_sums_)>(exec, "keel::StressSaver::host_sums", sums_.size())),
        block_(sums_.size()),
        volumes_(sums_.size()),
        writer_(comm_, D, options) {}

  /// Calls `finish` on the first instance unless an exception is under way, but cannot report its failure.
  ~StressSaver() {
    try {
      if (std::uncaught_exceptions() == 0) finish(exec_);
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  }

  std::int64_t next_step() const { return writer_.schedule().step_of(writer_.size() + held_); }

  /// Also true once the step of the next sample has gone by, so that `sample` can report it.
  bool is_due(std::int64_t step) const { return step >= next_step(); }

  /// The Views are as for StressReduction, and `volume` is that of the whole system at this step.
  template <class Virial, class Mass, class Velocity>
  void sample(const Exec& exec, std::int64_t step, const Virial& virial, const Mass& mass, const Velocity& velocity,
              double volume) {
    if (step != next_step())
      throw InputError("keel::StressSaver: the next sample is of step ", next_step(), ", not ", step);
    // A mistake on one rank waits for the end of the block, where all ranks can learn of it.
    try {
      if (!(volume > 0)) throw InputError("keel::StressSaver: the volume at step ", step, " is ", volume);
      reduction_.sum_into(exec, virial, mass, velocity, sums_.data() + held_);
    } catch (const Error&) {
      if (comm_.size() == 1) throw;
      if (!failure_) failure_ = std::current_exception();
    }
    block_[held_].atoms = std::int64_t(mass.extent(0));
    volumes_[held_] = volume;
    if (++held_ == std::ssize(block_)) write_block(exec);
  }

  /// Writes the samples of an unfinished last block. None may follow.
  void finish(const Exec& exec) {
    if (held_ > 0) write_block(exec);
    writer_.finish();
  }

 private:
  using Buffer = Kokkos::View<StressSums<D>*, typename Exec::memory_space>;

  struct Totals {
    StressSums<D> sums;
    std::int64_t atoms = 0, failures = 0;

    void merge(const Totals& other) {
      sums.merge(other.sums);
      atoms += other.atoms;
      failures += other.failures;
    }
  };

  static Buffer allocate_buffer(const Exec& exec, std::int64_t samples) {
    require_memory<typename Exec::memory_space>(3.0 * double(samples) * sizeof(Totals),
                                                concat("a block of ", samples, " samples"));
    return allocate<Buffer>(exec, "keel::StressSaver::sums", samples);
  }

  void write_block(const Exec& exec) {
    const std::int64_t samples = std::exchange(held_, 0);
    Kokkos::deep_copy(exec, host_sums_, sums_);
    fence(exec, "keel::StressSaver::block");
    for (std::int64_t k = 0; k < samples; ++k) {
      block_[k] = failure_ ? Totals{.sums = {}, .failures = 1} : Totals{host_sums_(k), block_[k].atoms};
    }
    all_merge(comm_, std::span(block_.data(), samples));
    if (block_[0].failures > 0) {
      comm_.collectively([&] {
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
      });
    }
    for (std::int64_t k = 0; k < samples; ++k) {
      const StressTensor<D> tensor = block_[k].sums.tensor(volumes_[k]);
      StressSample sample{.volume = volumes_[k]};
      for (int c = 0; c < D * D; ++c) sample.stress[c] = tensor.total[c / D][c % D];
      if (block_[k].atoms > 1)
        sample.temperature = 2 * block_[k].sums.kinetic_energy() / (D * double(block_[k].atoms - 1));
      writer_.append(sample);
    }
  }

  Exec exec_;
  Communicator comm_;
  StressReduction<D, Exec> reduction_;
  Buffer sums_;
  Kokkos::View<StressSums<D>*, PinnedSpace> host_sums_;
  std::vector<Totals> block_;
  std::vector<double> volumes_;
  std::int64_t held_ = 0;
  std::exception_ptr failure_;
  StressWriter writer_;
};

}  // namespace keel
