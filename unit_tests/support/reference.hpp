/// Where tests find their reference data, and how they read it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace keel::testing {

/// A file below unit_tests/. The environment variable KEEL_SOURCE_DIR overrides where the sources are.
std::filesystem::path test_file(const std::string& relative);

/// A file of public data that Keel does not ship, below KEEL_REFERENCE_DIR or else ../shared/reference beside the
/// sources. A test skips, saying so, if it is absent.
std::filesystem::path external_file(const std::string& relative);

/// A CSV file with a header line and no quoting.
class CsvTable {
 public:
  explicit CsvTable(const std::filesystem::path& path);

  std::size_t rows() const { return columns_.begin()->second.size(); }
  const std::string& text(const std::string& column, std::size_t row) const { return columns_.at(column).at(row); }
  double number(const std::string& column, std::size_t row) const;
  std::vector<double> numbers(const std::string& column) const;

 private:
  std::map<std::string, std::vector<std::string>> columns_;
};

}  // namespace keel::testing
