#include <algorithm>
#include <keel/core/math.hpp>
#include <keel/io/stress/lammps_dump.hpp>
#include <keel/io/stress/text_fields.hpp>
#include <keel/physics/stress/particle_system.hpp>
#include <keel/physics/stress/tensor_components.hpp>
#include <map>
#include <numeric>

namespace keel {
namespace {

class DumpReader {
 public:
  DumpReader(TextFile file, DumpOptions options) : file_(std::move(file)), line_(file_), options_(std::move(options)) {
    if (options_.dimensions != 2 && options_.dimensions != 3) {
      throw InputError("a dump has 2 or 3 dimensions, not ", options_.dimensions);
    }
    series_.dimensions = options_.dimensions;
  }

  StressSeries read(const SampleSelection& selection) {
    while (!file_.at_end()) read_item();
    if (frame_.step || frame_.time) file_.fail("the file ends before the last frame's atoms");
    const auto [begin, end] = selection.blocks_among(std::int64_t(series_.size()), file_.name());
    const double sum = std::accumulate(temperatures_.begin() + begin, temperatures_.begin() + end, 0.0);
    if (std::isfinite(sum) && has_reduced_units_) series_.temperature = sum / double(end - begin);
    if (const double dt =
            (times_.back() - times_.front()) / (double(series_.steps.back()) - double(series_.steps.front()));
        dt > 0 && std::isfinite(dt)) {
      series_.dt = dt;
    }
    series_.keep(begin, end, selection.subsample);
    return std::move(series_);
  }

 private:
  struct Frame {
    std::optional<std::int64_t> step, atoms;
    std::optional<double> time, volume;
  };

  void read_item() {
    line_.read("an item");
    if (to_lower(line_[0]) != "item:") {
      file_.fail("expected \"ITEM:\", found ", TextFile::quote(line_[0]),
                 series_.size() == 0 ? "; this is neither HDF5 nor a LAMMPS text dump"
                                     : "; the frame has more atoms than it promises");
    }
    const std::string item = line_.phrase(1);
    if (item == "timestep") {
      if (frame_.step) file_.fail("the frame of step ", *frame_.step, " has no atoms");
      frame_.step = lone_value("the step").integer(0, "the step");
      if (*frame_.step < 0) file_.fail("the step is negative");
    } else if (item == "number of atoms") {
      frame_.atoms = lone_value("the number of atoms").integer(0, "the number of atoms");
      if (*frame_.atoms < 0) file_.fail("the number of atoms is negative");
    } else if (item == "time") {
      frame_.time = lone_value("the time").number(0, "the time");
    } else if (item == "units") {
      has_reduced_units_ = lone_value("the units").phrase() == "lj";
    } else if (item.starts_with("box bounds")) {
      frame_.volume = item.find("abc") == std::string::npos ? volume_of_bounds(item.find("xy") != std::string::npos)
                                                            : volume_of_edges();
    } else if (item.starts_with("atoms")) {
      read_atoms();
    } else {
      file_.fail("the item ", TextFile::quote(item), " is not part of a per-atom dump");
    }
  }

  const detail::LineFields& values(std::size_t count, const char* what) {
    line_.read(what);
    if (line_.size() != count) file_.fail("expected ", count, " values for ", what, ", found ", line_.size());
    return line_;
  }
  const detail::LineFields& lone_value(const char* what) { return values(1, what); }

  /// A tilted box is dumped as the bounds of the upright box around it.
  double volume_of_bounds(bool is_tilted) {
    Vector3<double> lengths, tilts;
    for (int axis = 0; axis < 3; ++axis) {
      values(is_tilted ? 3 : 2, "the box bounds");
      lengths[axis] = line_.number(1, "an upper bound") - line_.number(0, "a lower bound");
      if (is_tilted) tilts[axis] = line_.number(2, "a tilt");
    }
    lengths.x -= std::abs(tilts.x) + std::abs(tilts.y);
    lengths.y -= std::abs(tilts.z);
    if (!(lengths.x > 0 && lengths.y > 0 && lengths.z > 0)) file_.fail("the box has no volume");
    return SimulationBox{.dimensions = series_.dimensions, .lengths = lengths}.volume();
  }

  double volume_of_edges() {
    Vector3<double> edges[3];
    for (Vector3<double>& edge : edges) {
      values(4, "an edge of the box");
      for (int axis = 0; axis < 3; ++axis) edge[axis] = line_.number(axis, "an edge of the box");
    }
    const Vector3<double> a = edges[0], b = edges[1], c = series_.dimensions == 3 ? edges[2] : Vector3<double>{0, 0, 1};
    const double volume = dot({a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}, c);
    if (!(volume > 0)) file_.fail("the box has no volume");
    return volume;
  }

  using Columns = std::map<std::string, std::size_t>;

  std::array<std::size_t, 6> find_stress(const Columns& columns) const {
    std::vector<std::string> sets;
    for (const auto& column : columns) {
      if (!column.first.ends_with("[6]")) continue;
      const std::string name = column.first.substr(0, column.first.size() - 3);
      bool is_whole = options_.stress_columns.empty() || name == to_lower(options_.stress_columns);
      for (int c = 1; c < 6; ++c) is_whole = is_whole && columns.contains(concat(name, '[', c, ']'));
      if (is_whole) sets.push_back(name);
    }
    if (sets.empty()) {
      const std::string name = options_.stress_columns.empty() ? "c_NAME" : options_.stress_columns;
      file_.fail("the atoms have no stress columns ", name, "[1] to ", name, "[6]");
    }
    if (sets.size() > 1) file_.fail("the stress could be the columns ", join(sets, " or "), "; name one");
    std::array<std::size_t, 6> places{};
    for (int c = 0; c < 6; ++c) places[c] = columns.at(concat(sets[0], '[', c + 1, ']'));
    return places;
  }

  double mass_of_atom(std::optional<std::size_t> mass, std::optional<std::size_t> type) const {
    if (mass) return line_.number(*mass, "a mass");
    if (!type) return options_.masses.size() == 1 ? options_.masses[0] : quiet_nan<double>;
    const std::int64_t number = line_.integer(*type, "an atom's type");
    if (number < 1 || number > std::ssize(options_.masses)) file_.fail("no mass is given for the type ", number);
    return options_.masses[number - 1];
  }

  void read_atoms() {
    if (!frame_.step || !frame_.atoms || !frame_.volume)
      file_.fail("TIMESTEP, NUMBER OF ATOMS and BOX BOUNDS must come before ATOMS");
    const std::size_t width = line_.size() - 2;
    Columns columns;
    for (std::size_t k = 0; k < width; ++k) columns.emplace(to_lower(line_[k + 2]), k);
    const auto find = [&](const char* name) {
      return columns.contains(name) ? std::optional(columns.at(name)) : std::nullopt;
    };
    const std::array<std::size_t, 6> stress = find_stress(columns);
    const std::optional<std::size_t> velocity[] = {find("vx"), find("vy"), find("vz")}, mass = find("mass"),
                                     type = find("type");
    const int dimensions = series_.dimensions;
    const bool has_temperature =
        (mass || !options_.masses.empty()) && velocity[0] && velocity[1] && velocity[dimensions - 1];

    std::array<double, 6> sums{};
    double mv2 = has_temperature ? 0 : quiet_nan<double>;
    for (std::int64_t atom = 0; atom < *frame_.atoms; ++atom) {
      const bool is_over = file_.at_end();
      if (!is_over) line_.read("an atom");
      if (is_over || line_[0].ends_with(':')) {
        file_.fail("the frame of step ", *frame_.step, " ends after ", atom, " of its ", *frame_.atoms, " atoms");
      }
      if (line_.size() != width) file_.fail("this atom has ", line_.size(), " values for ", width, " columns");
      for (int c = 0; c < 6; ++c) sums[c] += line_.number(stress[c], "the stress");
      for (int axis = 0; has_temperature && axis < dimensions; ++axis) {
        mv2 += mass_of_atom(mass, type) * std::pow(line_.number(*velocity[axis], "a velocity"), 2);
      }
    }
    add_frame(sums, mv2);
  }

  void add_frame(const std::array<double, 6>& sums, double mv2) {
    const Frame frame = std::exchange(frame_, {});
    const int dimensions = series_.dimensions;
    const bool is_flat = sums[2] == 0 && sums[4] == 0 && sums[5] == 0;
    if (dimensions == 2 && !is_flat) file_.fail("the frame of step ", *frame.step, " is not 2D: it has stress along z");
    if (dimensions == 3 && is_flat && sums[3] != 0) {
      file_.fail("the frame of step ", *frame.step, " has no stress along z; read it as 2D");
    }
    // A run that continues another writes the step at which they meet again.
    if (series_.size() > 0 && series_.steps.back() == *frame.step) return;
    for (int c = 0; c < dimensions * dimensions; ++c) {
      series_.stress.push_back(sums[symmetric_index<3>(c / dimensions, c % dimensions)] / *frame.volume);
    }
    series_.steps.push_back(*frame.step);
    series_.volumes.push_back(*frame.volume);
    times_.push_back(frame.time.value_or(quiet_nan<double>));
    temperatures_.push_back(mv2 / degrees_of_freedom(dimensions, *frame.atoms));
  }

  TextFile file_;
  detail::LineFields line_;
  DumpOptions options_;
  StressSeries series_;
  Frame frame_;
  std::vector<double> times_, temperatures_;
  bool has_reduced_units_ = true;
};

}  // namespace

StressSeries read_lammps_dump(const std::filesystem::path& path, const DumpOptions& options,
                              const SampleSelection& selection) {
  return DumpReader(TextFile(path, '#'), options).read(selection);
}

StressSeries parse_lammps_dump(std::string name, std::string_view text, const DumpOptions& options,
                               const SampleSelection& selection) {
  return DumpReader(TextFile(std::move(name), text, '#'), options).read(selection);
}

}  // namespace keel
