#pragma once

#include <string>
#include <vector>

namespace keel::cli {

/// An option in a configuration file.
struct ConfigEntry {
  /// As on the command line, as in "--end-time".
  std::string option;
  std::vector<std::string> values;
  /// "file:line"
  std::string place;
};

/// The keys at the top of a TOML file and in its table named `command`. Nested lists are flattened.
std::vector<ConfigEntry> read_toml_config(const std::string& path, const std::string& command);

}  // namespace keel::cli
