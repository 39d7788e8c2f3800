#include <algorithm>
#include <keel/core/device.hpp>
#include <keel/io/staged_file.hpp>
#include <keel/io/stress/checkpoint.hpp>
#include <keel/parallel/decomposition.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <numeric>

namespace keel {
namespace {

constexpr const char* md_checkpoint_format = "md-checkpoint";
constexpr int md_checkpoint_version = 1;
const std::vector<std::string> truncation_names{"plain", "shifted", "force-shifted"};
const std::vector<std::string> precision_names{"double", "mixed"};
/// The two types, the two parameters of keel::LennardJones, and the cutoff.
constexpr std::int64_t pair_columns = 5;

void write_md_settings(Hdf5File& file, const MdCheckpoint& checkpoint) {
  const SimulationBox& box = checkpoint.system.box;
  const DynamicsOptions& options = checkpoint.options;
  file.set_attribute("dimensions", box.dimensions);
  file.set_attribute("box", std::vector{box.origin.x, box.origin.y, box.origin.z, box.lengths.x, box.lengths.y,
                                        box.lengths.z, box.xy, box.xz, box.yz});
  file.set_attribute("step", options.first_step);
  file.set_attribute("last_step", checkpoint.last_step);
  file.set_attribute("dt", options.dt);
  file.set_attribute("precision", precision_names[int(options.precision)]);
  file.set_attribute("truncation", truncation_names[int(checkpoint.force_field.truncation)]);
  if (const auto& bath = options.thermostat) {
    file.set_attribute("thermostat",
                       std::vector{bath->temperature, bath->damping, bath->friction, bath->friction_integral});
  }
  file.write_vector("/masses", checkpoint.system.masses);
  std::vector<double> pairs;
  for (const auto& pair : checkpoint.force_field.pairs) {
    pairs.insert(pairs.end(), {double(pair.first_type), double(pair.second_type), pair.parameters[0],
                               pair.parameters[1], pair.cutoff});
  }
  const Shape shape{std::ssize(checkpoint.force_field.pairs), pair_columns};
  file.create_dataset<double>("/pairs", shape).write_from_root(pairs.data(), {0, 0}, shape);
}

void write_md_atoms(const Communicator& comm, Hdf5File& file, const std::vector<Atom>& atoms) {
  const std::vector<std::int64_t> counts = comm.all_gather<std::int64_t>(std::ssize(atoms));
  const std::int64_t count = counts[comm.rank()], total = std::reduce(counts.begin(), counts.end());
  const std::int64_t first = std::reduce(counts.begin(), counts.begin() + comm.rank());
  std::vector<double> values(3 * count);
  for (const auto& [name, member] :
       {std::pair{"/atoms/position", &Atom::position}, {"/atoms/velocity", &Atom::velocity}}) {
    for (std::int64_t k = 0; k < 3 * count; ++k) values[k] = (atoms[k / 3].*member)[int(k % 3)];
    file.create_dataset<double>(name, {total, 3}).write(values.data(), {first, 0}, {count, 3});
  }
  std::vector<std::int64_t> ids(count);
  std::vector<int> types(count);
  for (std::int64_t k = 0; k < count; ++k) ids[k] = atoms[k].id, types[k] = atoms[k].type;
  file.create_dataset<std::int64_t>("/atoms/id", {total}).write(ids.data(), {first}, {count});
  file.create_dataset<int>("/atoms/type", {total}).write(types.data(), {first}, {count});
}

std::vector<double> counted_attribute(const Hdf5File& file, const std::string& key, std::size_t count) {
  std::vector<double> values = file.numbers_attribute(key);
  if (values.size() != count)
    throw InputError("the attribute ", key, " of ", file.name(), " should have ", count, " values");
  return values;
}

std::int64_t as_count(const Hdf5File& file, double value, double most) {
  if (!(value >= 0 && value <= most)) throw InputError(file.name(), " has the count or type ", value);
  return std::int64_t(value);
}

int named_attribute(const Hdf5File& file, const std::string& key, const std::vector<std::string>& names) {
  const auto found = std::find(names.begin(), names.end(), file.text_attribute(key));
  if (found == names.end())
    throw InputError("the attribute ", key, " of ", file.name(), " is none of ", join(names, ", "));
  return int(found - names.begin());
}

MdCheckpoint read_md_settings(const Hdf5File& file) {
  MdCheckpoint checkpoint;
  const std::vector<double> b = counted_attribute(file, "box", 9);
  const auto dimensions = int(as_count(file, file.number_attribute("dimensions"), 3));
  checkpoint.system.box = {dimensions, {b[0], b[1], b[2]}, {b[3], b[4], b[5]}, b[6], b[7], b[8]};
  checkpoint.system.masses = file.dataset("/masses").read_all<double>();
  checkpoint.last_step = as_count(file, file.number_attribute("last_step"), 0x1p53);
  DynamicsOptions& options = checkpoint.options;
  options.first_step = as_count(file, file.number_attribute("step"), 0x1p53);
  options.dt = file.number_attribute("dt");
  options.precision = PairPrecision(named_attribute(file, "precision", precision_names));
  if (file.has_attribute("thermostat")) {
    const std::vector<double> t = counted_attribute(file, "thermostat", 4);
    options.thermostat = Thermostat{t[0], t[1], t[2], t[3]};
  }
  checkpoint.force_field.truncation = Truncation(named_attribute(file, "truncation", truncation_names));
  const std::vector<double> pairs = file.dataset("/pairs").read_all<double>();
  for (std::size_t k = 0; k + pair_columns <= pairs.size(); k += pair_columns) {
    checkpoint.force_field.pairs.push_back({int(as_count(file, pairs[k], 1e9)),
                                            int(as_count(file, pairs[k + 1], 1e9)),
                                            {pairs[k + 2], pairs[k + 3]},
                                            pairs[k + 4]});
  }
  return checkpoint;
}

std::vector<Atom> read_md_atoms(const Communicator& comm, const Hdf5File& file) {
  const Shape shape = file.dataset("/atoms/id").shape();
  if (shape.size() != 1) throw InputError(file.name(), ":/atoms/id is not a list");
  const auto [first, end] = even_share(shape[0], comm.size(), comm.rank());
  const std::int64_t count = end - first;
  require_memory<Kokkos::HostSpace>(2.0 * double(count) * sizeof(Atom), "reading " + file.name());
  std::vector<double> positions(3 * count), velocities(3 * count);
  std::vector<std::int64_t> ids(count);
  std::vector<int> types(count);
  file.dataset("/atoms/position").read(positions.data(), {first, 0}, {count, 3});
  file.dataset("/atoms/velocity").read(velocities.data(), {first, 0}, {count, 3});
  file.dataset("/atoms/id").read(ids.data(), {first}, {count});
  file.dataset("/atoms/type").read(types.data(), {first}, {count});
  std::vector<Atom> atoms(count);
  for (std::int64_t k = 0; k < count; ++k) {
    const double *r = &positions[3 * k], *v = &velocities[3 * k];
    atoms[k] = {{r[0], r[1], r[2]}, {v[0], v[1], v[2]}, ids[k], types[k]};
  }
  return atoms;
}

}  // namespace

void write_md_checkpoint(const Communicator& comm, const std::filesystem::path& path, const MdCheckpoint& checkpoint,
                         IfExists if_exists, const std::string& provenance) {
  const double bytes = global_sum(comm, double(checkpoint.system.atoms.size() * sizeof(Atom))) +
                       double(checkpoint.force_field.pairs.size() * pair_columns * sizeof(double));
  StagedFile staged(comm, path, {md_checkpoint_format, md_checkpoint_version, provenance}, if_exists, bytes);
  write_md_atoms(comm, staged.file(), checkpoint.system.atoms);
  write_md_settings(staged.file(), checkpoint);
  staged.finish_on_disk();
}

MdCheckpoint read_md_checkpoint(const Communicator& comm, const std::filesystem::path& path) {
  return comm.collectively([&] {
    const Hdf5File file = Hdf5File::open(path);
    file.require_format(md_checkpoint_format, md_checkpoint_version);
    MdCheckpoint checkpoint = read_md_settings(file);
    checkpoint.system.atoms = read_md_atoms(comm, file);
    return checkpoint;
  });
}

}  // namespace keel
