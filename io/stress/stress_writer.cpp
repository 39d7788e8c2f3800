#include <iomanip>
#include <keel/io/stress/stress_writer.hpp>

namespace keel {
namespace {

constexpr std::pair<const char*, double StressSample::*> sample_scalars[] = {
    {"/volume", &StressSample::volume},
    {"/temperature", &StressSample::temperature},
    {"/potential_energy", &StressSample::potential_energy}};

Hdf5File create_stress_file(const Communicator& comm, int dimensions, const StressFileOptions& options) {
  if (dimensions < 1 || dimensions > 4) throw InputError("keel::StressWriter: 1 to 4 dimensions, not ", dimensions);
  if (!(options.dt > 0 && std::isfinite(options.dt))) {
    throw InputError("keel::StressWriter: the time step must be positive, not ", options.dt);
  }
  return Hdf5File::create(comm, options.path, {stress_format, stress_format_version, options.provenance},
                          options.if_exists);
}

void describe_schedule(Hdf5Object group, const SampleSchedule& schedule) {
  group.set_attribute("steps_per_block", schedule.steps_per_block());
  group.set_attribute("first_step", schedule.first_step());
  if (schedule.interval() > 0) {
    group.set_attribute("steps_between_output", schedule.interval());
    group.set_attribute("scheduler", "Lin");
    group.set_attribute("scheduler_info",
                        concat(R"({"steps_between": )", schedule.interval(), R"(, "npoints": null})"));
  } else {
    group.set_attribute("scheduler", schedule.base() == 2 ? "Log2" : "Log");
    group.set_attribute("scheduler_info", concat(R"({"base": )", std::setprecision(17), schedule.base(), '}'));
  }
}

}  // namespace

StressWriter::StressWriter(const Communicator& comm, int dimensions, const StressFileOptions& options)
    : dimensions_(dimensions), schedule_(options.schedule), file_(create_stress_file(comm, dimensions, options)) {
  const std::int64_t samples = schedule_.samples_per_block();
  held_.reserve(samples);
  file_.reserve(double(samples * sizeof(std::int64_t)));
  file_.set_attribute("dt", options.dt);
  describe_schedule(file_.create_group("/stresses"), schedule_);
  file_.write_vector("/stresses/steps", schedule_.offsets());
  file_.create_series<double>("/stresses/stress_tensor", {samples, dimensions, dimensions});
  for (const auto& scalar : sample_scalars) file_.create_series<double>(concat("/stresses", scalar.first), {samples});
  file_.write_vector("/stresses/samples_written", std::vector<std::int64_t>{0});
  file_.flush();
}

StressWriter::~StressWriter() {
  try {
    if (std::uncaught_exceptions() == 0) finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

void StressWriter::append(const StressSample& sample) {
  if (is_finished_) throw InputError(file_.name(), " is finished and takes no more samples");
  held_.push_back(sample);
  const std::int64_t samples = schedule_.samples_per_block(), block = written_ / samples;
  if (std::ssize(held_) < samples) return;
  // A block that fails leaves the file as it is.
  is_finished_ = true;
  reserve_held();
  file_.dataset("/stresses/stress_tensor").resize(block + 1);
  for (const auto& scalar : sample_scalars) file_.dataset(concat("/stresses", scalar.first)).resize(block + 1);
  write_held("/stresses", {block, 0}, {1, samples});
  is_finished_ = false;
}

void StressWriter::finish() {
  if (std::exchange(is_finished_, true) || held_.empty()) return;
  reserve_held();
  const std::string group = "/stresses/partial_block";
  const std::int64_t samples = std::ssize(held_);
  file_.create_dataset<double>(group + "/stress_tensor", {samples, dimensions_, dimensions_});
  for (const auto& scalar : sample_scalars) file_.create_dataset<double>(group + scalar.first, {samples});
  write_held(group, {0}, {samples});
}

void StressWriter::reserve_held() {
  file_.reserve(double(held_.size() * (dimensions_ * dimensions_ + std::size(sample_scalars)) * sizeof(double)));
}

void StressWriter::write_held(const std::string& group, const Shape& offset, const Shape& extents) {
  std::vector<double> values;
  for (const auto& [name, member] : sample_scalars) {
    for (const StressSample& sample : held_) values.push_back(sample.*member);
    file_.dataset(group + name).write_from_root(values.data(), offset, extents);
    values.clear();
  }
  for (const StressSample& sample : held_) {
    values.insert(values.end(), sample.stress.begin(), sample.stress.begin() + dimensions_ * dimensions_);
  }
  Shape tensor_offset = offset, tensor_extents = extents;
  tensor_offset.insert(tensor_offset.end(), 2, 0);
  tensor_extents.insert(tensor_extents.end(), 2, dimensions_);
  file_.dataset(group + "/stress_tensor").write_from_root(values.data(), tensor_offset, tensor_extents);
  commit();
}

/// The count goes to the file after the samples, so that it never covers any that are not there.
void StressWriter::commit() {
  file_.flush();
  written_ += std::ssize(held_);
  held_.clear();
  file_.dataset("/stresses/samples_written").write_from_root(&written_, {0}, {1});
  file_.flush();
}

}  // namespace keel
