#pragma once

#include <filesystem>
#include <keel/physics/stress/stress_series.hpp>
#include <utility>

namespace keel {

/// Which samples to read. As in a Python slice, a negative block counts from the end.
struct SampleSelection {
  std::int64_t first_block = 0;
  /// The first block that is left out.
  std::optional<std::int64_t> last_block{};
  /// Keeps every so many samples, from the first on.
  std::int64_t subsample = 1;

  /// As {begin, end} in a file of `blocks` blocks. Throws, naming `file`, if that holds none.
  std::pair<std::int64_t, std::int64_t> blocks_among(std::int64_t blocks, const std::string& file) const;
};

/// Reads a file of Keel's or of gamdpy's. An unfinished last block of Keel's counts as a block; blocks that a stopped
/// run never wrote do not. Not collective.
StressSeries read_stress_file(const std::filesystem::path& path, const SampleSelection& selection = {});

}  // namespace keel
