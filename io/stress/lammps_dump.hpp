#pragma once

#include <keel/io/stress/stress_reader.hpp>
#include <string>
#include <string_view>

namespace keel {

/// What a dump does not say.
struct DumpOptions {
  int dimensions = 3;
  /// NAME of the columns NAME[1] to NAME[6]. Needed only if the dump has several such sets.
  std::string stress_columns{};
  /// For each type. With velocities, they or a `mass` column give the temperature.
  std::vector<double> masses{};
};

/// The total stress in each frame of a text dump that holds LAMMPS' `compute stress/atom`. A frame counts as a block.
/// The time step is known if the dump has the item TIME. Not collective.
StressSeries read_lammps_dump(const std::filesystem::path& path, const DumpOptions& options = {},
                              const SampleSelection& selection = {});
StressSeries parse_lammps_dump(std::string name, std::string_view text, const DumpOptions& options = {},
                               const SampleSelection& selection = {});

}  // namespace keel
