// libFuzzer targets for the parsers. KEEL_FUZZ_READER names one of the functions below. A reader may refuse its input
// with an InputError; any other exception is a finding.
#include <keel/io/helmholtz/gmsh.hpp>
#include <keel/io/shallow_water/esri_ascii.hpp>
#include <keel/io/stress/lammps_data.hpp>
#include <keel/io/stress/lammps_dump.hpp>

namespace keel::fuzz {

void esri_ascii(std::string_view text) {
  TextFile file("fuzz", text, '#');
  const shallow_water::Terrain terrain = shallow_water::read_esri_ascii(file, shallow_water::TerrainUnits::automatic);
  if (std::ssize(terrain.heights) != terrain.grid.rows * terrain.grid.columns) throw Error("heights are missing");
}

void gmsh(std::string_view text) {
  TextFile file("fuzz", text);
  helmholtz::read_gmsh(file);
}

void lammps_data(std::string_view text) { parse_lammps_data("fuzz", text, text.size() % 4 == 0 ? 2 : 3); }

void lammps_dump(std::string_view text) { parse_lammps_dump("fuzz", text, {.masses = {1, 2}}); }

}  // namespace keel::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  try {
    keel::fuzz::KEEL_FUZZ_READER({bytes, count});
  } catch (const keel::InputError&) {
    return 0;
  }
  return 0;
}
