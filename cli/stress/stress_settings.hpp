/// The options of `keel md` and `keel stress`, and the runs that they ask for. Free of Kokkos and CLI11.
#pragma once

#include <keel/io/output_path.hpp>
#include <keel/parallel/communicator.hpp>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "../report.hpp"

namespace keel {
struct MdCheckpoint;
}

namespace keel::cli {

/// Where results go. Empty names ask for nothing.
struct StressOutputs {
  std::string hdf5, picture;
  IfExists if_exists;
  std::string provenance;
};

struct MdSettings {
  std::string file, restart;
  std::optional<int> dimensions;
  std::optional<std::int64_t> fcc_cells;
  double density = 0.8442;
  std::optional<double> initial_temperature;
  std::uint64_t seed = 1;

  /// Types count from 1.
  std::vector<std::tuple<int, int, double, double, double>> pairs;
  std::vector<double> masses;
  std::optional<double> cutoff;
  std::string truncation = "plain";

  std::optional<std::int64_t> steps;
  std::optional<double> dt, temperature, damping, skin;
  std::string precision;

  std::int64_t stress_every = 16;
  std::optional<double> stress_log_base;
  std::optional<std::int64_t> block_steps;
  std::string checkpoint;
  std::optional<std::int64_t> checkpoint_every;
};

struct StressSettings {
  std::string file;
  std::int64_t first_block = 0, subsample = 1;
  std::optional<std::int64_t> last_block;
  bool viscosity = false;
  std::optional<double> integration_time, dt, temperature;
  int error_blocks = 20;

  int dimensions = 3;
  std::string stress_columns;
  std::vector<double> masses;
};

/// The state that a run starts from: a lattice, a data file or a checkpoint, with the options applied. Collective.
MdCheckpoint starting_state(const Communicator& comm, const MdSettings& settings);

Json run_md(const Communicator& comm, const MdSettings& settings, const StressOutputs& outputs);
Json run_stress(const Communicator& comm, const StressSettings& settings, const StressOutputs& outputs);

}  // namespace keel::cli
