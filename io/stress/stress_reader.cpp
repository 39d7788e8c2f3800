#include <algorithm>
#include <keel/core/device.hpp>
#include <keel/io/stress/stress_reader.hpp>
#include <keel/io/stress/stress_writer.hpp>
#include <numeric>

namespace keel {
namespace {

/// A dataset of (blocks, samples, D, D).
struct StressBlocks {
  Hdf5Dataset tensors;
  std::int64_t count = 0, samples = 0;
  int dimensions = 0;

  explicit StressBlocks(Hdf5Dataset dataset) : tensors(std::move(dataset)) {
    const Shape shape = tensors.shape();
    if (shape.size() != 4 || shape[1] < 1 || shape[2] != shape[3] || shape[2] < 1 || shape[2] > 4) {
      throw InputError(tensors.name(), " is ", join(shape, "x"), ", not (blocks, samples, D, D) with D from 1 to 4");
    }
    count = shape[0], samples = shape[1], dimensions = int(shape[2]);
  }
};

/// Rows `begin` to `end` along the first axis.
std::vector<double> read_leading_rows(const Hdf5Dataset& dataset, std::int64_t begin, std::int64_t end) {
  Shape extents = dataset.shape(), offset(extents.size(), 0);
  if (extents.empty()) throw InputError(dataset.name(), " is a single number");
  offset[0] = begin;
  extents[0] = std::max<std::int64_t>(end - begin, 0);
  const double count = std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies{});
  require_memory<Kokkos::HostSpace>(2 * count * sizeof(double), "reading " + dataset.name());
  std::vector<double> values(std::size_t(count), 0.0);
  dataset.read(values.data(), offset, extents);
  return values;
}

std::int64_t whole_attribute(const Hdf5Object& object, const std::string& key, double least) {
  const double value = object.number_attribute(key);
  if (!(value >= least && value < 0x1p53 && value == std::floor(value))) {
    throw InputError("the attribute ", key, " of ", object.name(), " is ", value);
  }
  return std::int64_t(value);
}

void list_steps(StressSeries& series, const std::string& file, const std::vector<std::int64_t>& offsets,
                std::int64_t first_step, std::int64_t steps_per_block, std::int64_t first_block) {
  const std::size_t samples = series.stress.size() / (series.dimensions * series.dimensions);
  const double last_block = double(first_block) + double(samples) / double(offsets.size());
  const auto is_outside = [](std::int64_t offset) { return offset < 0 || offset > std::int64_t{1} << 53; };
  if (last_block * double(steps_per_block) > 0x1p61 || std::any_of(offsets.begin(), offsets.end(), is_outside)) {
    throw InputError(file, " has steps that are negative or beyond 2^61");
  }
  for (std::size_t k = 0; k < samples; ++k) {
    const auto block = first_block + std::int64_t(k / offsets.size());
    series.steps.push_back(first_step + block * steps_per_block + offsets[k % offsets.size()]);
  }
}

std::optional<double> finite_mean(const std::vector<double>& values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
  return std::isfinite(mean) ? std::optional(mean) : std::nullopt;
}

StressSeries read_keel_stress(const Hdf5File& file, const SampleSelection& selection) {
  file.require_format(stress_format, stress_format_version);
  const StressBlocks blocks(file.dataset("/stresses/stress_tensor"));
  const auto offsets = file.dataset("/stresses/steps").read_all<std::int64_t>();
  const auto written = file.dataset("/stresses/samples_written").read_all<std::int64_t>();
  if (std::ssize(offsets) != blocks.samples || written.size() != 1 || written[0] < 0 ||
      written[0] / blocks.samples > blocks.count) {
    throw InputError(file.name(), ": steps and samples_written do not fit stress_tensor");
  }
  const std::int64_t whole = written[0] / blocks.samples, partial = written[0] % blocks.samples;
  const auto range = selection.blocks_among(whole + (partial > 0), file.name());
  const auto read = [&](const std::string& name, std::int64_t width) {
    std::vector<double> values =
        read_leading_rows(file.dataset("/stresses/" + name), range.first, std::min(range.second, whole));
    if (range.second > whole) {
      const auto more = read_leading_rows(file.dataset("/stresses/partial_block/" + name), 0, partial);
      values.insert(values.end(), more.begin(), more.end());
    }
    const std::int64_t rows = std::min(range.second * blocks.samples, written[0]) - range.first * blocks.samples;
    if (std::ssize(values) != rows * width) throw InputError(file.name(), ": ", name, " has the wrong shape");
    return values;
  };

  StressSeries series{blocks.dimensions};
  series.stress = read("stress_tensor", blocks.dimensions * blocks.dimensions);
  series.volumes = read("volume", 1);
  series.temperature = finite_mean(read("temperature", 1));
  const Hdf5Object group = file.group("/stresses");
  list_steps(series, file.name(), offsets, whole_attribute(group, "first_step", -0x1p53),
             whole_attribute(group, "steps_per_block", 1), range.first);
  return series;
}

/// The place of `column` in the list of names `key`.
std::optional<std::int64_t> gamdpy_column(const Hdf5Object& object, const std::string& key, const std::string& column) {
  if (!object.has_attribute(key)) return {};
  const QuietHdf5 quiet;
  const std::string action = concat("cannot read the attribute ", key, " of ", object.name());
  const Hdf5Id attribute(H5Aopen(object.id(), key.c_str(), H5P_DEFAULT), action);
  const Hdf5Id type(H5Aget_type(attribute), action), space(H5Aget_space(attribute), action);
  if (H5Tis_variable_str(type) <= 0) return {};
  std::vector<char*> names(H5Sget_simple_extent_npoints(space), nullptr);
  check_hdf5(H5Aread(attribute, type, static_cast<void*>(names.data())), action);
  std::optional<std::int64_t> place;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k] && column == names[k]) place = k;
    H5free_memory(names[k]);
  }
  return place;
}

/// From the kinetic energy that gamdpy's ScalarSaver wrote, if one ran.
std::optional<double> gamdpy_temperature(const Hdf5File& file, int dimensions, std::int64_t begin, std::int64_t end) {
  if (!file.contains("/scalars/scalars") || !file.contains("/initial_configuration/ptype")) return {};
  const auto column = gamdpy_column(file.group("/scalars"), "scalar_columns", "K");
  const Hdf5Dataset scalars = file.dataset("/scalars/scalars");
  const Shape shape = scalars.shape(), atoms = file.dataset("/initial_configuration/ptype").shape();
  if (!column || shape.size() != 3 || shape[0] < end || *column >= shape[2] || atoms.size() != 1) return {};
  const std::vector<double> rows = read_leading_rows(scalars, begin, end);
  std::vector<double> temperatures;
  for (std::size_t k = *column; k < rows.size(); k += shape[2]) {
    temperatures.push_back(2 * rows[k] / (dimensions * double(atoms[0] - 1)));
  }
  return finite_mean(temperatures);
}

double gamdpy_volume(const Hdf5File& file, int dimensions) {
  if (!file.contains("/initial_configuration")) return quiet_nan<double>;
  const std::vector<double> box = file.group("/initial_configuration").numbers_attribute("simbox_data");
  if (std::ssize(box) < dimensions) return quiet_nan<double>;
  return std::accumulate(box.begin(), box.begin() + dimensions, 1.0, std::multiplies{});
}

/// gamdpy does not record the length of a block, so it is taken as a whole number of intervals.
StressSeries read_gamdpy_stress(const Hdf5File& file, const SampleSelection& selection) {
  const std::string group = file.contains("/stress_saver") ? "/stress_saver" : "/stresses";
  StressBlocks blocks(file.dataset(group + "/stress_tensor"));
  // gamdpy allocates every block at the start, and one that it never reached reads as zeros.
  for (; blocks.count > 0; --blocks.count) {
    const std::vector<double> last = read_leading_rows(blocks.tensors, blocks.count - 1, blocks.count);
    if (std::any_of(last.begin(), last.end(), [](double value) { return value != 0; })) break;
  }
  const auto [begin, end] = selection.blocks_among(blocks.count, file.name());
  StressSeries series{blocks.dimensions};
  series.stress = read_leading_rows(blocks.tensors, begin, end);
  const std::int64_t interval = whole_attribute(file.group(group), "steps_between_output", 1);
  list_steps(series, file.name(), {0}, 0, interval, begin * blocks.samples);
  series.volumes.assign(series.size(), gamdpy_volume(file, blocks.dimensions));
  series.temperature = gamdpy_temperature(file, blocks.dimensions, begin, end);
  return series;
}

}  // namespace

std::pair<std::int64_t, std::int64_t> SampleSelection::blocks_among(std::int64_t blocks,
                                                                    const std::string& file) const {
  if (subsample < 1) throw InputError("the subsample must be 1 or more, not ", subsample);
  if (blocks == 0) throw InputError(file, " holds no finished samples");
  const auto place = [&](std::int64_t block) {
    return std::clamp<std::int64_t>(block < 0 ? block + blocks : block, 0, blocks);
  };
  const std::int64_t begin = place(first_block), end = place(last_block.value_or(blocks));
  if (begin >= end) {
    throw InputError(file, " has ", blocks, " blocks, and none from the first block ", first_block,
                     " up to the last block ", last_block.value_or(blocks), ", which is left out");
  }
  return {begin, end};
}

StressSeries read_stress_file(const std::filesystem::path& path, const SampleSelection& selection) {
  const Hdf5File file = Hdf5File::open(path);
  StressSeries series =
      file.has_attribute("keel_format") ? read_keel_stress(file, selection) : read_gamdpy_stress(file, selection);
  if (file.has_attribute("dt")) series.dt = file.number_attribute("dt");
  series.keep(0, series.size(), selection.subsample);
  return series;
}

}  // namespace keel
