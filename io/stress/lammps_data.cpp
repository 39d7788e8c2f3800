#include <algorithm>
#include <keel/core/device.hpp>
#include <keel/io/stress/lammps_data.hpp>
#include <keel/io/stress/text_fields.hpp>
#include <map>
#include <set>
#include <unordered_map>

namespace keel {
namespace {

/// The columns of an Atoms line. The id is first, the position last, and image flags may follow.
struct AtomStyle {
  std::string_view name;
  std::size_t columns, type;
  /// 0 for none.
  std::size_t charge = 0;
};

constexpr AtomStyle atom_styles[] = {{"atomic", 5, 1}, {"charge", 6, 1, 2}, {"bond", 6, 2},
                                     {"angle", 6, 2},  {"molecular", 6, 2}, {"full", 7, 2, 3}};

class DataFileReader {
 public:
  DataFileReader(TextFile file, int dimensions) : file_(std::move(file)), line_(file_), box_(data_.system.box) {
    box_.dimensions = dimensions;
  }

  LammpsData read() {
    file_.rest_of_line();
    while (parse_number<double>(file_.peek_word())) read_header_line();
    check_header();
    while (!file_.at_end()) read_section();
    if (!sections_.contains("atoms")) file_.fail("the file ends without an Atoms section");
    settle_third_axis();
    return std::move(data_);
  }

 private:
  int types() const { return int(data_.system.masses.size()); }

  void read_header_line() {
    line_.read("a header line");
    for (int axis = 0; axis < 3; ++axis) {
      const char name = "xyz"[axis];
      if (line_.phrase(2) != concat(name, "lo ", name, "hi")) continue;
      box_.origin[axis] = line_.number(0, "the lower bound");
      box_.lengths[axis] = line_.number(1, "the upper bound") - box_.origin[axis];
      if (!(box_.lengths[axis] > 0)) file_.fail(name, "hi must be greater than ", name, "lo");
      has_bounds_[axis] = true;
      return;
    }
    if (line_.phrase(3) == "xy xz yz") {
      box_.xy = line_.number(0, "xy"), box_.xz = line_.number(1, "xz"), box_.yz = line_.number(2, "yz");
    } else {
      read_count(line_.phrase(1));
    }
  }

  void read_count(const std::string& what) {
    const std::set<std::string> unsupported{"bonds",      "angles", "dihedrals", "impropers",
                                            "ellipsoids", "lines",  "triangles", "bodies"};
    const bool is_known =
        what == "atoms" || what.ends_with(" types") || what.starts_with("extra ") || unsupported.contains(what);
    if (!is_known)
      file_.fail(TextFile::quote(line_.phrase()), " is not a header line that Keel knows, nor a section's name");
    const std::int64_t count = line_.integer(0, "the number of " + what);
    if (what == "atoms") {
      if (count < 1 || count > std::int64_t(file_.bytes_left() / 10)) {
        file_.fail("the header promises ", count, " atoms, which the ", file_.bytes_left(),
                   " bytes after it cannot hold");
      }
      atom_count_ = count;
    } else if (what == "atom types") {
      if (count < 1 || count > most_atom_types)
        file_.fail("there can be 1 to ", most_atom_types, " atom types, not ", count);
      data_.system.masses.assign(count, quiet_nan<double>);
    } else if (unsupported.contains(what) && count != 0) {
      file_.fail("the file has ", count, " ", what, ", but Keel has only pair forces between points");
    }
  }

  void check_header() {
    if (!file_.at_end()) file_.bytes(0, "");
    const auto require = [&](bool is_there, const char* line) {
      if (!is_there) file_.fail("the header ends here without a line \"", line, "\"; a file's first line is its title");
    };
    require(atom_count_ > 0, "N atoms");
    require(types() > 0, "N atom types");
    require(has_bounds_.x, "LOW HIGH xlo xhi");
    require(has_bounds_.y, "LOW HIGH ylo yhi");
    require(has_bounds_.z || box_.dimensions == 2, "LOW HIGH zlo zhi");
  }

  void read_section() {
    const std::string_view heading = file_.rest_of_line();
    const std::size_t comment = std::min(heading.find('#'), heading.size());
    TextFile words(file_.name(), heading.substr(0, comment));
    TextFile hint(file_.name(), heading.substr(std::min(comment + 1, heading.size())));
    detail::LineFields title(words);
    title.read("a section's name");
    const std::string name = title.phrase(), style = to_lower(hint.peek_word());

    if (parse_number<double>(title[0])) file_.fail("the section above has more lines than the header promises");
    if (!sections_.insert(name).second) file_.fail("there is a second section ", TextFile::quote(name));
    if (name == "masses") return read_masses();
    if (name == "atom type labels") return read_labels();
    if (name == "pair coeffs") return read_pairs(style, 1);
    if (name == "pairij coeffs") return read_pairs(style, 2);
    if (name == "atoms") return read_atoms(style);
    if (name == "velocities") return read_velocities();
    if (!name.ends_with(" coeffs") && !name.ends_with(" type labels")) {
      file_.fail(TextFile::quote(heading), " is not a section that Keel reads");
    }
    // These belong to bonds and the like, of which the header allows none.
    while (parse_number<double>(file_.peek_word())) line_.read(name);
  }

  /// Reads line `index` of a section's `count`.
  void read_entry(const char* section, std::int64_t index, std::int64_t count) {
    const std::string_view next = file_.peek_word();
    const bool is_heading =
        !next.empty() && std::isalpha(static_cast<unsigned char>(next[0])) && !labels_.contains(next);
    if (!next.empty()) line_.read(section);
    if (next.empty() || is_heading)
      file_.fail(section, " ends after ", index, " of the ", count, " lines that the header promises");
  }

  void require_columns(const char* section, std::size_t usual, std::size_t other, const char* layout) const {
    if (line_.size() != usual && line_.size() != other) {
      file_.fail("a line of ", section, " has ", line_.size(), " values, but should be ", layout);
    }
  }

  int type_at(std::size_t column) const {
    if (const auto label = labels_.find(line_[column]); label != labels_.end()) return label->second;
    const std::int64_t type = line_.integer(column, "an atom type");
    if (type < 1 || type > types()) file_.fail("the type ", type, " is not among the header's types 1 to ", types());
    return int(type - 1);
  }

  void read_labels() {
    for (int k = 0; k < types(); ++k) {
      read_entry("Atom Type Labels", k, types());
      require_columns("Atom Type Labels", 2, 2, "type label");
      if (!labels_.emplace(line_[1], type_at(0)).second)
        file_.fail("the label ", TextFile::quote(line_[1]), " is used twice");
    }
  }

  void read_masses() {
    for (int k = 0; k < types(); ++k) {
      read_entry("Masses", k, types());
      require_columns("Masses", 2, 2, "type mass");
      double& mass = data_.system.masses[type_at(0)];
      if (!std::isnan(mass)) file_.fail("the type ", line_[0], " has a second mass");
      mass = line_.number(1, "a mass");
      if (mass <= 0) file_.fail("a mass must be positive, not ", mass);
    }
  }

  void read_pairs(const std::string& style, std::size_t type_columns) {
    const char* section = type_columns == 1 ? "Pair Coeffs" : "PairIJ Coeffs";
    const std::set<std::string> same_as_lj_cut{"lj/cut",    "lj/cut/opt", "lj/cut/omp",
                                               "lj/cut/kk", "lj/cut/gpu", "lj/cut/intel"};
    // A comment that does not look like a style is someone's note.
    const std::set<std::string> one_word_styles{"morse", "buck", "soft",   "gauss", "table", "yukawa",
                                                "born",  "dpd",  "hybrid", "zero",  "beck",  "colloid"};
    const bool names_style = style.find('/') != std::string::npos || one_word_styles.contains(style);
    if (names_style && !same_as_lj_cut.contains(style)) data_.other_pair_style = style;

    const int count = type_columns == 1 ? types() : types() * (types() + 1) / 2;
    std::set<std::pair<int, int>> given;
    for (int k = 0; k < count; ++k) {
      read_entry(section, k, count);
      if (!data_.other_pair_style.empty()) continue;
      require_columns(section, type_columns + 2, type_columns + 3,
                      type_columns == 1 ? "type epsilon sigma [cutoff]" : "type type epsilon sigma [cutoff]");
      LennardJonesPair pair{type_at(0), type_at(type_columns - 1), line_.number(type_columns, "epsilon"),
                            line_.number(type_columns + 1, "sigma")};
      if (line_.size() == type_columns + 3) pair.cutoff = line_.number(type_columns + 2, "the cutoff");
      if (pair.epsilon < 0 || pair.sigma < 0 || pair.cutoff.value_or(1) <= 0) {
        file_.fail("epsilon and sigma cannot be negative, and a cutoff must be positive");
      }
      if (!given.insert(std::minmax(pair.first_type, pair.second_type)).second) file_.fail("this pair is given twice");
      data_.pairs.push_back(pair);
    }
  }

  const AtomStyle& atom_style(const std::string& hint) const {
    const auto* style =
        std::find_if(std::begin(atom_styles), std::end(atom_styles), [&](auto& s) { return s.name == hint; });
    if (style != std::end(atom_styles)) return *style;
    const std::set<std::string> others{"sphere",   "ellipsoid", "dipole", "hybrid", "template",
                                       "electron", "dpd",       "spin",   "peri"};
    if (others.contains(hint)) file_.fail("Keel does not read the atom style ", hint);
    if (line_.size() != 5 && line_.size() != 8) {
      file_.fail("an atom has ", line_.size(),
                 " values rather than id type x y z [ix iy iz]; for another style, name it as in \"Atoms # full\"");
    }
    return atom_styles[0];
  }

  void read_atoms(const std::string& hint) {
    require_memory<Kokkos::HostSpace>(double(atom_count_) * 2 * sizeof(Atom), "reading " + file_.name());
    std::vector<Atom>& atoms = data_.system.atoms;
    atoms.reserve(atom_count_);
    low_ids_.assign(2 * atom_count_, -1);
    const AtomStyle* style = nullptr;
    std::size_t columns = 0;
    for (std::int64_t k = 0; k < atom_count_; ++k) {
      read_entry("Atoms", k, atom_count_);
      if (k == 0) {
        style = &atom_style(hint);
        columns = style->columns + (line_.size() > style->columns ? 3 : 0);
      }
      if (line_.size() != columns)
        file_.fail("this atom of style ", style->name, " has ", line_.size(), " values, not ", columns);
      Atom atom{.position = vector_at(style->columns - 3, "a coordinate"),
                .id = line_.integer(0, "an atom's id"),
                .type = type_at(style->type)};
      for (std::size_t flag = style->columns; flag < columns; ++flag) line_.integer(flag, "an image flag");
      if (style->charge != 0 && line_.number(style->charge, "a charge") != 0) {
        file_.fail("atom ", atom.id, " is charged, but Keel has no electrostatics");
      }
      if (std::exchange(index_of(atom.id), k) >= 0) file_.fail("there is a second atom with the id ", atom.id);
      atoms.push_back(atom);
    }
  }

  void read_velocities() {
    if (!sections_.contains("atoms")) file_.fail("Velocities must come after Atoms");
    std::vector<bool> is_given(atom_count_, false);
    for (std::int64_t k = 0; k < atom_count_; ++k) {
      read_entry("Velocities", k, atom_count_);
      require_columns("Velocities", 4, 4, "id vx vy vz");
      const std::int64_t id = line_.integer(0, "an atom's id"), index = index_of(id);
      if (index < 0) file_.fail("there is no atom with the id ", id);
      if (is_given[index]) file_.fail("atom ", id, " has a second velocity");
      is_given[index] = true;
      data_.system.atoms[index].velocity = vector_at(1, "a velocity");
    }
  }

  Vector3<double> vector_at(std::size_t column, const char* what) const {
    return {line_.number(column, what), line_.number(column + 1, what), line_.number(column + 2, what)};
  }

  /// -1 for an id that has not been seen.
  std::int64_t& index_of(std::int64_t id) {
    if (id < 1) file_.fail("an atom's id must be positive, not ", id);
    return id < std::ssize(low_ids_) ? low_ids_[id] : high_ids_.try_emplace(id, -1).first->second;
  }

  void settle_third_axis() {
    if (box_.dimensions != 2) return;
    const double plane = data_.system.atoms.front().position.z;
    for (Atom& atom : data_.system.atoms) {
      if (std::abs(atom.position.z - plane) > 1e-4 || atom.velocity.z != 0) {
        throw InputError(file_.name(), " is not 2D: atom ", atom.id, " lies or moves outside the plane z = ", plane);
      }
      atom.position.z = 0;
    }
  }

  TextFile file_;
  detail::LineFields line_;
  LammpsData data_{{.masses = {}}, {}, {}};
  SimulationBox& box_;
  Vector3<bool> has_bounds_;
  std::int64_t atom_count_ = 0;
  std::set<std::string> sections_;
  std::map<std::string_view, int> labels_;
  std::vector<std::int64_t> low_ids_;
  std::unordered_map<std::int64_t, std::int64_t> high_ids_;
};

}  // namespace

LammpsData read_lammps_data(const std::filesystem::path& path, int dimensions) {
  return DataFileReader(TextFile(path, '#'), dimensions).read();
}

LammpsData parse_lammps_data(std::string name, std::string_view text, int dimensions) {
  return DataFileReader(TextFile(std::move(name), text, '#'), dimensions).read();
}

ForceField<LennardJones> lennard_jones_field(int types, const std::vector<LennardJonesPair>& pairs,
                                             Truncation truncation, std::optional<double> default_cutoff) {
  std::map<std::pair<int, int>, LennardJonesPair> given;
  for (LennardJonesPair pair : pairs) {
    const std::pair<int, int> key = std::minmax(pair.first_type, pair.second_type);
    if (key.first < 0 || key.second >= types) {
      throw InputError("the pair ", key.first + 1, " ", key.second + 1, " is not among the types 1 to ", types);
    }
    // Atoms of no size do not interact, whatever their cutoff.
    if (!pair.cutoff) pair.cutoff = default_cutoff.value_or(pair.sigma > 0 ? 2.5 * pair.sigma : 1e-3);
    given[key] = pair;
  }
  const auto pair_of = [&](int a, int b) {
    if (given.contains({a, b})) return given.at({a, b});
    for (const int type : {a, b}) {
      if (!given.contains({type, type})) throw InputError("the pair ", type + 1, " ", type + 1, " has no coefficients");
    }
    const LennardJonesPair &p = given.at({a, a}), &q = given.at({b, b});
    return LennardJonesPair{a, b, std::sqrt(p.epsilon * q.epsilon), std::sqrt(p.sigma * q.sigma),
                            std::sqrt(*p.cutoff * *q.cutoff)};
  };
  ForceField<LennardJones> field{.truncation = truncation};
  for (int a = 0; a < types; ++a) {
    for (int b = a; b < types; ++b) {
      const LennardJonesPair pair = pair_of(a, b);
      field.pairs.push_back({a, b, LennardJones::parameters(pair.epsilon, pair.sigma), *pair.cutoff});
    }
  }
  return field;
}

}  // namespace keel
