#pragma once

#include <keel/io/text_file.hpp>
#include <vector>

namespace keel::shallow_water {

/// The unit of a terrain file's cell size and corner. Heights are in metres.
enum class TerrainUnits { automatic, degrees, metres };

struct TerrainGrid {
  std::int64_t columns = 0, rows = 0;
  /// The cell size and the south-west corner, in metres. A grid in degrees has its corner at (0, 0), and the size
  /// of its cells at its middle latitude on the WGS 84 ellipsoid.
  double dx = 0, dy = 0, west = 0, south = 0;
  bool was_in_degrees = false;
};

struct Terrain {
  TerrainGrid grid;
  /// Row by row from the south; NaN where the file has no data.
  std::vector<double> heights;
};

/// Reads an ESRI ASCII grid. With `automatic`, a .prj file beside it settles the units; without one they follow from
/// the corner, the cell size and the relief, and a file that could be either is refused.
Terrain read_esri_ascii(const std::filesystem::path& path, TerrainUnits units = TerrainUnits::automatic);
Terrain read_esri_ascii(TextFile& file, TerrainUnits units);

}  // namespace keel::shallow_water
