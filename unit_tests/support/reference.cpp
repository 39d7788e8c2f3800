#include "support/reference.hpp"

#include <cstdlib>
#include <fstream>
#include <keel/core/error.hpp>

namespace keel::testing {
namespace {

std::filesystem::path folder_from(const char* variable, const std::filesystem::path& otherwise) {
  const char* value = std::getenv(variable);
  return value ? value : otherwise;
}

std::filesystem::path source_folder() { return folder_from("KEEL_SOURCE_DIR", KEEL_SOURCE_DIR); }

std::vector<std::string> split_at_commas(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line + ',');
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell.substr(0, cell.find('\r')));
  return cells;
}

}  // namespace

std::filesystem::path test_file(const std::string& relative) { return source_folder() / "unit_tests" / relative; }

std::filesystem::path external_file(const std::string& relative) {
  return folder_from("KEEL_REFERENCE_DIR", source_folder() / "../shared/reference") / relative;
}

CsvTable::CsvTable(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw Error("cannot read ", path.string());
  const std::vector<std::string> names = split_at_commas(line);
  while (std::getline(file, line)) {
    const std::vector<std::string> cells = split_at_commas(line);
    for (std::size_t k = 0; k < names.size(); ++k) columns_[names[k]].push_back(cells.at(k));
  }
}

double CsvTable::number(const std::string& column, std::size_t row) const {
  // std::stod would throw for a subnormal number.
  const std::string& cell = text(column, row);
  char* end = nullptr;
  const double value = std::strtod(cell.c_str(), &end);
  if (end == cell.c_str()) throw Error("\"", cell, "\" in the column ", column, " is not a number");
  return value;
}

std::vector<double> CsvTable::numbers(const std::string& column) const {
  std::vector<double> values(rows());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = number(column, row);
  return values;
}

}  // namespace keel::testing
