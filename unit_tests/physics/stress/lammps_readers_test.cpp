#include <keel/io/stress/lammps_data.hpp>
#include <keel/io/stress/lammps_dump.hpp>
#include <random>

#include "support/expect.hpp"

namespace keel::testing {
namespace {

const std::string clean_data = R"(title

3 atoms
2 atom types
-1 9 xlo xhi
0 8 ylo yhi
0 7 zlo zhi
1 2 -3 xy xz yz

Masses

1 1.5
2 4

Pair Coeffs # lj/cut

1 1 1
2 4 0.25 2

Atoms # atomic

7 2 1 2 3
2 1 4 5 6
900 1 0.5 0 1

Velocities

900 1 1 1
7 0.25 0 -1
2 0 0 0
)";

const std::string clean_dump = R"(ITEM: TIME
0.5
ITEM: TIMESTEP
10
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS xy xz yz pp pp pp
-0.5 3 1
0 2.25 -0.5
0 2 0.25
ITEM: ATOMS id type vx vy vz c_s[1] c_s[2] c_s[3] c_s[4] c_s[5] c_s[6]
2 2 1 0 0 8 16 24 32 40 48
1 1 0 1 1 8 0 0 0 0 0
)";

std::string edited(std::string text, const std::string& from, const std::string& to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

void expect_clean_system(const std::string& text) {
  SCOPED_TRACE(text);
  const LammpsData data = parse_lammps_data("a.data", text);
  const ParticleSystem& system = data.system;
  EXPECT_EQ(system.box.origin, (Vector3<double>{-1, 0, 0}));
  EXPECT_EQ(system.box.along_edges({1, 1, 1}), (Vector3<double>{13, 5, 7}));
  EXPECT_EQ(system.masses, (std::vector{1.5, 4.0}));
  ASSERT_EQ(system.atoms.size(), 3U);
  EXPECT_EQ(std::tuple(system.atoms[0].id, system.atoms[0].type), std::tuple(7, 1));
  EXPECT_EQ(system.atoms[0].position, (Vector3<double>{1, 2, 3}));
  EXPECT_EQ(system.atoms[0].velocity, (Vector3<double>{0.25, 0, -1}));
  EXPECT_EQ(system.atoms[2].velocity, (Vector3<double>{1, 1, 1}));
  ASSERT_EQ(data.pairs.size(), 2U);
  EXPECT_EQ(data.pairs[1].cutoff, 2.0);
}

TEST(LammpsData, ReadsFilesAsPeopleSaveThem) {
  const std::string atoms = "atomic\n\n7 2 1 2 3\n2 1 4 5 6\n900 1 0.5 0 1";
  const std::pair<std::string, std::string> edits[] = {
      {"title", "\xEF\xBB\xBF# 12 atoms"},
      {"title", ""},
      {"\n", "\r\n"},
      {" ", " \t"},
      {"\n", " # note\n\n"},
      {"\n\n", "\n"},
      {"2 0 0 0\n", "+2 0. .0 0e0"},
      {"Atoms # atomic", "ATOMS"},
      {"# lj/cut", "# from the paper"},
      {"2 atom types", "0 bonds\n1 bond types\n2 atom types"},
      {"Masses\n\n1 1.5\n2 4", "Bond Coeffs\n\n1 5 5\n\nAtom Type Labels\n\n1 Ar\n2 Kr\n\nMasses\n\nKr 4\nAr 1.5"},
      {atoms, "atomic\n\n7 2 1 2 3 0 1 -1\n2 1 4 5 6 0 0 0\n900 1 0.5 0 1 0 0 0"},
      {atoms, "full\n\n7 1 2 0 1 2 3\n2 1 1 0.0 4 5 6\n900 1 1 0 0.5 0 1"}};
  expect_clean_system(clean_data);
  for (const auto& [from, to] : edits) expect_clean_system(edited(clean_data, from, to));
}

TEST(LammpsData, NamesTheLineAndTheCause) {
  const std::array<std::string, 3> faults[] = {
      {"3 atoms", "4 atoms", "a.data:26: Atoms ends after 3 of the 4"},
      {"3 atoms", "2 atoms", "a.data:24: the section above has more lines"},
      {"3 atoms", "3000000000000 atoms", "a.data:3: the header promises"},
      {"title\n\n", "", "first line is its title"},
      {"3 atoms", "3 atoms\n5 bonds", "a.data:4: the file has 5 bonds"},
      {"0 8 ylo", "8 0 ylo", "a.data:6: yhi must be greater"},
      {"1 1.5", "1 1,5", "a.data:12: expected a finite number for a mass"},
      {"2 4\n", "1 4\n", "a.data:13: the type 1 has a second mass"},
      {"2 1 4 5 6", "7 1 4 5 6", "a.data:23: there is a second atom with the id 7"},
      {"2 1 4 5 6", "2 3 4 5 6", "a.data:23: the type 3 is not among"},
      {"2 1 4 5 6", "2 1 4 5", "a.data:23: this atom of style atomic has 4 values"},
      {"2 1 4 5 6", "2 1 4 nan 6", "a.data:23: expected a finite number"},
      {"# atomic\n\n7 2", "\n\n7 1 2", "a.data:22: an atom has 6 values"},
      {"atomic\n\n7 2", "charge\n\n7 2 -1", "a.data:22: atom 7 is charged"},
      {"900 1 1 1", "901 1 1 1", "a.data:28: there is no atom with the id 901"},
      {"2 0 0 0\n", "", "a.data:29: Velocities ends after 2"},
      {"Velocities", "Speeds", "a.data:26: \"Speeds\" is not a section"}};
  for (const auto& fault : faults) {
    EXPECT_TRUE(throws_with(fault[2], [&] { parse_lammps_data("a.data", edited(clean_data, fault[0], fault[1])); }));
  }
  EXPECT_TRUE(throws_with("is not 2D", [] { parse_lammps_data("a.data", clean_data, 2); }));
}

TEST(LammpsData, MixesUnlikePairsGeometrically) {
  const auto field = lennard_jones_field(2, parse_lammps_data("a.data", clean_data).pairs, Truncation::plain, 8.0);
  ASSERT_EQ(field.pairs.size(), 3U);
  EXPECT_EQ(field.pairs[1].parameters, LennardJones::parameters(2, 0.5));
  EXPECT_EQ(field.pairs[1].cutoff, 4);
  const LammpsData morse = parse_lammps_data("a.data", edited(clean_data, "lj/cut", "morse"));
  EXPECT_EQ(std::pair(morse.other_pair_style, morse.pairs.empty()), std::pair(std::string("morse"), true));
}

TEST(LammpsDump, SumsFramesInTiltedBoxes) {
  const std::string later = edited(edited(clean_dump, "\n10\n", "\n20\n"), "\n0.5\n", "\n1.5\n");
  const StressSeries series =
      parse_lammps_dump("a.dump", edited(clean_dump + clean_dump + later, "\n", "\r\n"), {.masses = {1, 4}});
  EXPECT_EQ(series.steps, (std::vector<std::int64_t>{10, 20}));
  EXPECT_EQ(series.volumes[1], 8);
  EXPECT_EQ(series.mean_pressure(), (std::vector<double>{-2, -4, -5, -4, -2, -6, -5, -6, -3}));
  EXPECT_EQ(series.dt, 0.1);
  EXPECT_EQ(series.temperature, 2.0);
  EXPECT_FALSE(parse_lammps_dump("a.dump", clean_dump).temperature);
}

TEST(LammpsDump, NamesTheLineAndTheCause) {
  const std::array<std::string, 3> faults[] = {
      {"ATOMS\n2", "ATOMS\n3", "a.dump:13: the frame of step 10 ends after 2 of its 3"},
      {"ATOMS\n2", "ATOMS\n1", "a.dump:13: expected \"ITEM:\""},
      {"c_s[4]", "c_t[4]", "a.dump:11: the atoms have no stress columns"},
      {" 40 48", " 40", "a.dump:12: this atom has 10 values for 11"},
      {"24 32 40 48", "0 32 0 0", "read it as 2D"}};
  for (const auto& fault : faults) {
    EXPECT_TRUE(throws_with(fault[2], [&] { parse_lammps_dump("a.dump", edited(clean_dump, fault[0], fault[1])); }));
  }
}

/// Any other exception, or a crash, fails the test.
TEST(LammpsFiles, DamageGivesAResultOrAnInputError) {
  std::mt19937 random(8);
  int refused = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string text = trial % 2 == 0 ? clean_data : clean_dump;
    const std::size_t at = random() % text.size();
    if (trial % 5 == 0)
      text.resize(at);
    else
      text.replace(at, random() % 4, random() % 3, "0 9-#\nex:"[random() % 9]);
    try {
      if (trial % 2 == 0) {
        EXPECT_FALSE(parse_lammps_data("a", text).system.atoms.empty());
      } else {
        EXPECT_EQ(parse_lammps_dump("a", text, {.masses = {1, 1}}).size(), 1U);
      }
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace keel::testing
