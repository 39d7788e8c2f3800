#include <iostream>
#include <keel/io/plot.hpp>
#include <keel/io/stress/checkpoint.hpp>
#include <keel/io/stress/stress_writer.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/stress/tensor_components.hpp>

#include "../stop_signal.hpp"
#include "stress_settings.hpp"

namespace keel::cli {
namespace {

/// Up to 1024 samples, and where it can a number that leaves no unfinished block.
std::int64_t default_block_samples(std::int64_t samples) {
  const std::int64_t most = std::clamp<std::int64_t>(samples, 1, 1024);
  for (std::int64_t size = most; size >= 64; --size) {
    if (samples % size == 0) return size;
  }
  return most;
}

SampleSchedule md_schedule(const MdSettings& settings, std::int64_t first_step, std::int64_t last_step) {
  if (settings.stress_log_base) {
    return SampleSchedule::logarithmic(*settings.stress_log_base, settings.block_steps.value_or(1024), first_step);
  }
  // A restarted run samples the steps that an unbroken one would.
  const std::int64_t interval = settings.stress_every, first = ceil_div(first_step, interval) * interval;
  const std::int64_t samples = ceil_div(std::max<std::int64_t>(last_step - first, 0), interval);
  return SampleSchedule::linear(interval, settings.block_steps.value_or(default_block_samples(samples) * interval),
                                first);
}

/// The course of a run, thinned out as it grows.
class MdHistory {
 public:
  void add(double time, double temperature, double pressure) {
    if (seen_++ % stride_ != 0) return;
    times_.push_back(time), temperatures_.push_back(temperature), pressures_.push_back(pressure);
    if (times_.size() < 4096) return;
    for (std::vector<double>* values : {&times_, &temperatures_, &pressures_}) {
      for (std::size_t k = 0; k < 2048; ++k) (*values)[k] = (*values)[2 * k];
      values->resize(2048);
    }
    stride_ *= 2;
  }

  Image picture() const {
    const auto panel = [&](const std::string& title, const std::string& label, const std::vector<double>& values,
                           Rgb colour) {
      Plot plot(title, PlotAxis::covering("time", times_), PlotAxis::covering(label, values, 0.05), 880, 220);
      plot.line(times_, values, colour);
      return plot.image();
    };
    return stack_images(std::vector{panel("Temperature", "T", temperatures_, Plot::colours[1]),
                                    panel("Pressure", "p", pressures_, Plot::colours[0])});
  }

 private:
  std::vector<double> times_, temperatures_, pressures_;
  std::int64_t seen_ = 0, stride_ = 1;
};

class MdRun {
 public:
  MdRun(const Communicator& comm, const MdSettings& settings, const StressOutputs& outputs)
      : comm_(comm),
        settings_(settings),
        outputs_(outputs),
        state_(starting_state(comm, settings)),
        schedule_(md_schedule(settings, state_.options.first_step, state_.last_step)),
        dynamics_(make_lennard_jones_dynamics({}, comm.mpi(), state_.system, state_.force_field, state_.options)) {
    state_.system.atoms = std::vector<Atom>();
    // Atoms that overlap are found before any file is replaced.
    dynamics_->measure();
    if (outputs.hdf5.empty()) return;
    writer_.emplace(
        comm, state_.system.box.dimensions,
        StressFileOptions{outputs.hdf5, schedule_, state_.options.dt, outputs.if_exists, outputs.provenance});
  }

  Json run() {
    const std::int64_t first_step = dynamics_->step();
    const Kokkos::Timer timer;
    try {
      take_all_steps();
    } catch (const InputError&) {
      if (writer_) writer_->finish();
      throw;
    }
    const double seconds = timer.seconds();
    const Measurement last = dynamics_->measure();
    const bool was_stopped = last.step < state_.last_step;
    // The sample at the step where a run is stopped belongs to the run that continues it.
    if (!was_stopped && last.step == schedule_.step_of(samples_)) record(last);
    if (writer_) writer_->finish();
    const std::string checkpoint =
        settings_.checkpoint.empty() && was_stopped ? unused_checkpoint_name() : settings_.checkpoint;
    if (!checkpoint.empty()) save(checkpoint);
    if (was_stopped && comm_.is_root())
      std::cerr << "Stopped at step " << last.step << "; go on with --restart " << checkpoint << '\n';
    if (!outputs_.picture.empty())
      comm_.on_root([&] { history_.picture().write_png(outputs_.picture, outputs_.if_exists); });

    const double atom_steps = double(dynamics_->atom_count()) * double(last.step - first_step);
    return {{"atoms", dynamics_->atom_count()},
            {"step", last.step},
            {"potential_energy", last.potential_energy},
            {"kinetic_energy", last.kinetic_energy},
            {"temperature", temperature_of(last)},
            {"pressure", last.pressure()},
            {"samples", samples_},
            {"stopped", was_stopped},
            {"checkpoint", checkpoint.empty() ? Json() : Json(checkpoint)},
            {"atom_steps_per_second", atom_steps > 0 ? atom_steps / seconds : quiet_nan<double>}};
  }

 private:
  /// In stretches of a fraction of a second, between which the ranks agree whether to stop. Where the stretches end
  /// has no effect on the result.
  void take_all_steps() {
    ProgressBar bar("md", comm_.is_root());
    const std::int64_t first_step = dynamics_->step(), period = settings_.checkpoint_every.value_or(state_.last_step);
    std::vector<std::int64_t> due;
    for (std::int64_t stretch = 4; dynamics_->step() < state_.last_step;) {
      const std::int64_t step = dynamics_->step();
      const std::int64_t end = std::min({step + stretch, (step / period + 1) * period, state_.last_step});
      due.clear();
      for (std::int64_t sample = samples_; schedule_.step_of(sample) < end; ++sample)
        due.push_back(schedule_.step_of(sample));
      const Kokkos::Timer timer;
      for (const Measurement& sample : dynamics_->advance(end - step, due)) record(sample);
      double worst[] = {timer.seconds(), double(stop_.is_raised())};
      all_reduce(comm_, std::span(worst), MPI_MAX);
      if (worst[1] > 0) return;
      if (end % period == 0 && end < state_.last_step) save(settings_.checkpoint);
      if (worst[0] < 0.05 && stretch < 1 << 16) stretch *= 4;
      bar.update(double(end - first_step) / double(state_.last_step - first_step));
    }
  }

  double temperature_of(const Measurement& sample) const {
    return 2 * sample.kinetic_energy / degrees_of_freedom(state_.system.box.dimensions, dynamics_->atom_count());
  }

  void record(const Measurement& measured) {
    const int dimensions = state_.system.box.dimensions;
    const SixComponents pressure = measured.pressure();
    StressSample sample{{}, state_.system.box.volume(), temperature_of(measured), measured.potential_energy};
    for (int c = 0; c < dimensions * dimensions; ++c)
      sample.stress[c] = -pressure[symmetric_index<3>(c / dimensions, c % dimensions)];
    if (writer_) writer_->append(sample);
    history_.add(double(measured.step) * state_.options.dt, sample.temperature,
                 (pressure[0] + pressure[1] + pressure[2]) / dimensions);
    ++samples_;
  }

  std::string unused_checkpoint_name() const {
    const std::string stem =
        outputs_.hdf5.empty() ? "md" : std::filesystem::path(outputs_.hdf5).replace_extension().string();
    std::string name = stem + ".checkpoint.h5";
    for (int copy = 2; comm_.is_root() && std::filesystem::exists(name); ++copy)
      name = concat(stem, ".checkpoint", copy, ".h5");
    comm_.broadcast(name);
    return name;
  }

  void save(const std::string& path) {
    MdCheckpoint now{dynamics_->system(), state_.force_field, state_.options, state_.last_step};
    now.options.first_step = dynamics_->step();
    now.options.thermostat = dynamics_->thermostat();
    write_md_checkpoint(comm_, path, now, IfExists::replace, outputs_.provenance);
  }

  const Communicator& comm_;
  const MdSettings& settings_;
  const StressOutputs& outputs_;
  StopSignal stop_;
  MdCheckpoint state_;
  SampleSchedule schedule_;
  std::unique_ptr<Dynamics> dynamics_;
  std::optional<StressWriter> writer_;
  MdHistory history_;
  std::int64_t samples_ = 0;
};

}  // namespace

Json run_md(const Communicator& comm, const MdSettings& settings, const StressOutputs& outputs) {
  return MdRun(comm, settings, outputs).run();
}

}  // namespace keel::cli
