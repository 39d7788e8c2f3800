#pragma once

#include <cstdio>
#include <keel/core/error.hpp>
#include <keel/core/math.hpp>
#include <memory>

namespace keel::perf {

/// The seconds that `lmp -sf opt` takes on one core for `steps` steps of the melt, after 200 to settle, with lists that
/// miss no pair and the pressure every 16 steps. NaN if LAMMPS is not installed.
inline double lammps_melt_seconds(std::int64_t cells, std::int64_t steps) {
  // A clean environment keeps LAMMPS' MPI from joining this program's.
  const std::string command = concat(R"(env -i PATH="$PATH" lmp -sf opt -log none 2>/dev/null <<END
units lj
lattice fcc 0.8442
region box block 0 )",
                                     cells, " 0 ", cells, " 0 ", cells, R"(
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
neighbor 0.4 bin
neigh_modify delay 0 every 1 check yes
fix 1 all nve
thermo_style custom step pxx pyy pzz pxy pxz pyz
thermo 16
run 200
run )",
                                     steps, "\nEND\n");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(popen(command.c_str(), "r"), pclose);
  double seconds = quiet_nan<double>;
  int runs = 0;
  for (char line[256]; output && std::fgets(line, sizeof line, output.get());) {
    runs += std::sscanf(line, "Loop time of %lf", &seconds) == 1;
  }
  return runs == 2 ? seconds : quiet_nan<double>;
}

}  // namespace keel::perf
