#include <algorithm>
#include <cmath>
#include <keel/core/device.hpp>
#include <keel/core/math.hpp>
#include <keel/io/shallow_water/esri_ascii.hpp>
#include <map>
#include <numbers>

namespace keel::shallow_water {
namespace {

struct EsriHeader {
  /// In the file's own units.
  TerrainGrid grid;
  double no_data = -9999;
};

std::map<std::string, double> read_header_entries(TextFile& file) {
  constexpr std::array keys{"ncols",     "nrows",    "xllcorner", "yllcorner", "xllcenter",
                            "yllcenter", "cellsize", "dx",        "dy",        "nodata_value"};
  std::map<std::string, double> entries;
  while (!file.at_end() && !parse_number<double>(file.peek_word())) {
    const bool is_key = std::find(keys.begin(), keys.end(), to_lower(file.peek_word())) != keys.end();
    if (!is_key && entries.size() >= 5 && !std::isalpha(static_cast<unsigned char>(file.peek_word().front()))) break;
    const std::string_view word = file.word("a header key");
    if (!is_key) file.fail(TextFile::quote(word), " is not a key of an ESRI ASCII header (", join(keys, ", "), ")");
    const std::string key = to_lower(word);
    if (file.at_line_end()) file.fail(key, " has no value");
    const double value = key == "nodata_value" ? file.number(key) : file.finite_number(key);
    if (!entries.emplace(key, value).second) file.fail(key, " is given twice");
    const bool is_count = key == "ncols" || key == "nrows";
    if ((is_count || key == "cellsize" || key == "dx" || key == "dy") && value <= 0) file.fail(key, " is not positive");
    if (is_count && value != std::floor(value)) file.fail(key, " is not a whole number");
  }
  return entries;
}

EsriHeader read_header(TextFile& file) {
  const std::map<std::string, double> entries = read_header_entries(file);
  const auto either = [&](const std::string& key, const std::string& other) {
    if (key != other && entries.contains(key) && entries.contains(other))
      file.fail("the header has both ", key, " and ", other);
    if (!entries.contains(key) && !entries.contains(other)) file.fail("the header has no ", key);
    return entries.at(entries.contains(key) ? key : other);
  };
  const double columns = either("ncols", "ncols"), rows = either("nrows", "nrows");
  // A height takes two bytes at least. Small grids are left to fail on the line where they are cut.
  if (columns * rows > std::max(double(file.bytes_left()), 1e6)) {
    file.fail("the header promises ", columns, " x ", rows, " heights, but only ", file.bytes_left(), " bytes follow");
  }
  EsriHeader header;
  TerrainGrid& grid = header.grid;
  grid = {std::int64_t(columns), std::int64_t(rows), either("cellsize", "dx"), either("cellsize", "dy")};
  grid.west = either("xllcorner", "xllcenter") - (entries.contains("xllcenter") ? grid.dx / 2 : 0);
  grid.south = either("yllcorner", "yllcenter") - (entries.contains("yllcenter") ? grid.dy / 2 : 0);
  if (entries.contains("nodata_value")) header.no_data = entries.at("nodata_value");
  return header;
}

/// Programs print the largest float with different numbers of digits in the header and in the rows.
bool is_no_data(double value, double no_data) {
  return std::isnan(value) || value == no_data || (std::abs(no_data) > 1e30 && std::abs(value / no_data - 1) < 1e-5);
}

std::vector<double> read_heights(TextFile& file, const EsriHeader& header) {
  const std::int64_t columns = header.grid.columns, rows = header.grid.rows;
  require_memory<Kokkos::HostSpace>(double(columns * rows) * sizeof(double), file.name());
  std::vector<double> heights(columns * rows);
  // Rows may wrap over lines. If the first has a line to itself, all must, which catches a lost or extra value.
  bool has_row_lines = rows > 1 && columns > 1;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      if (file.at_end()) file.fail("the file ends after ", row * columns + column, " of ", rows * columns, " heights");
      const double value = file.number("a height");
      const bool is_missing = is_no_data(value, header.no_data);
      if (!is_missing && std::abs(value) > 1e6)
        file.fail("the height ", value, " is not in metres; is it the NODATA_value?");
      heights[(rows - 1 - row) * columns + column] = is_missing ? quiet_nan<double> : value;
      if (!has_row_lines || file.at_line_end() == (column == columns - 1)) continue;
      if (row > 0 && !file.at_end())
        file.fail("this row has ", column < columns - 1 ? "fewer" : "more", " than the ", columns, " heights of ncols");
      has_row_lines = false;
    }
  }
  if (!file.at_end()) {
    const std::string_view extra = file.word("more text");
    file.fail(TextFile::quote(extra), " follows the ", columns, " x ", rows, " heights that the header promises");
  }
  if (std::all_of(heights.begin(), heights.end(), [](double height) { return std::isnan(height); })) {
    file.fail("every height is the NODATA_value, ", header.no_data);
  }
  return heights;
}

bool fits_the_globe(const TerrainGrid& grid) {
  // Global grids put their outermost centres on the limits.
  return grid.west >= -360 - grid.dx && grid.west + double(grid.columns - 1) * grid.dx <= 360 &&
         grid.south + grid.dy >= -90 && grid.south + double(grid.rows - 1) * grid.dy <= 90;
}

/// The mean slope between neighbours in a row, if the cell size were in metres.
double mean_slope(const Terrain& terrain) {
  double rise = 0, pairs = 0;
  for (std::int64_t k = 1; k < std::ssize(terrain.heights); ++k) {
    const double step = std::abs(terrain.heights[k] - terrain.heights[k - 1]);
    if (k % terrain.grid.columns == 0 || std::isnan(step)) continue;
    rise += step;
    pairs += 1;
  }
  return rise / std::max(pairs, 1.0) / terrain.grid.dx;
}

TerrainUnits infer_units(const Terrain& terrain, const std::string& name) {
  const TerrainGrid& grid = terrain.grid;
  if (!fits_the_globe(grid)) return TerrainUnits::metres;
  const bool is_cliffs = mean_slope(terrain) > 10, is_coarse = grid.dx >= 0.5;
  const double from_origin = std::max(std::abs(grid.west), std::abs(grid.south));
  const bool starts_at_origin = from_origin <= std::max(grid.dx, grid.dy) / 2;
  if (int(starts_at_origin) + int(is_coarse) > int(is_cliffs)) return TerrainUnits::metres;
  if (!is_coarse && (is_cliffs || (grid.dx < 0.01 && from_origin > 10))) return TerrainUnits::degrees;
  throw InputError(name, ": a cell size of ", grid.dx, " at (", grid.west, ", ", grid.south,
                   ") could be in degrees or in metres; say which with --terrain-units or a .prj file");
}

TerrainUnits units_of_projection(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_empty(path, ignored))
    return TerrainUnits::automatic;
  TextFile file(path);
  const std::string text = to_lower(file.bytes(file.bytes_left(), "its text"));
  const auto mentions = [&](const char* word) { return text.find(word) != std::string::npos; };
  if (mentions("foot") || mentions("feet"))
    throw InputError(path.string(), ": the grid is in feet; convert it to metres");
  if (mentions("projcs") || mentions("projcrs")) return TerrainUnits::metres;
  return mentions("geogcs") || mentions("geogcrs") || mentions("geographic") ? TerrainUnits::degrees
                                                                             : TerrainUnits::automatic;
}

TerrainGrid degrees_to_metres(const TerrainGrid& grid) {
  constexpr double equator_radius = 6378137, eccentricity_squared = 6.69437999014e-3, radians = std::numbers::pi / 180;
  const double latitude = (grid.south + double(grid.rows) * grid.dy / 2) * radians;
  const double w = 1 - eccentricity_squared * std::sin(latitude) * std::sin(latitude);
  const double parallel_radius = equator_radius / std::sqrt(w) * std::cos(latitude);
  const double meridian_radius = equator_radius * (1 - eccentricity_squared) / (w * std::sqrt(w));
  return {grid.columns, grid.rows, grid.dx * radians * parallel_radius, grid.dy * radians * meridian_radius, 0, 0,
          true};
}

}  // namespace

Terrain read_esri_ascii(TextFile& file, TerrainUnits units) {
  const EsriHeader header = read_header(file);
  Terrain terrain{header.grid, read_heights(file, header)};
  if (units == TerrainUnits::automatic) units = infer_units(terrain, file.name());
  if (units == TerrainUnits::metres) return terrain;
  if (!fits_the_globe(terrain.grid))
    throw InputError(file.name(), ": taken in degrees, the grid does not fit on the globe");
  terrain.grid = degrees_to_metres(terrain.grid);
  return terrain;
}

Terrain read_esri_ascii(const std::filesystem::path& path, TerrainUnits units) {
  TextFile file(path, '#');
  if (units == TerrainUnits::automatic)
    units = units_of_projection(std::filesystem::path(path).replace_extension(".prj"));
  return read_esri_ascii(file, units);
}

}  // namespace keel::shallow_water
