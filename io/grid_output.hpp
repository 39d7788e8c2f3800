#pragma once

#include <keel/io/hdf5.hpp>
#include <keel/parallel/scatter_gather.hpp>

namespace keel {

/// Where a uniform grid lies, with one entry for each axis in the order of the Views' indices.
struct GridGeometry {
  /// The grid's low corner.
  std::array<double, max_dimensions> corner{0, 0, 0};
  std::array<double, max_dimensions> cell_size{1, 1, 1};

  double centre(int axis, std::int64_t index) const { return corner[axis] + (double(index) + 0.5) * cell_size[axis]; }
};

/// This rank's tile of a dataset whose last axes are the grid's. `leading` indexes the axes before them.
std::vector<double> read_tile(const Hdf5Dataset& dataset, const Decomposition& grid, const Shape& leading = {});

/// The XDMF file that describes `hdf5_file` to ParaView and VisIt: the same name, ending in .xmf.
std::filesystem::path xdmf_path_for(const std::filesystem::path& hdf5_file);

/// Writes fields of a decomposed grid, frame after frame, to one HDF5 file with an XDMF file beside it.
///
/// Each field is a dataset (time, grid axes...). `/x`, `/y` and `/z` hold the cell centres, x along the last axis.
/// A frame counts once it has its entry in `/time`, which is written last. All calls are collective, and wait.
template <class T>
class GridOutput {
 public:
  GridOutput(const Decomposition& grid, const GridGeometry& geometry, const std::filesystem::path& path,
             const std::vector<std::string>& field_names, IfExists if_exists = IfExists::refuse,
             const Provenance& provenance = {"grid"});
  ~GridOutput();
  GridOutput(const GridOutput&) = delete;
  GridOutput& operator=(const GridOutput&) = delete;

  /// For attributes and further datasets.
  Hdf5File& file() { return file_; }

  /// A field that does not change, from this rank's tile on the host, row by row.
  void write_constant(const std::string& name, std::span<const double> tile);

  /// One View for each field name, each with `ghosts` layers around the tile.
  template <class Exec, class... Views>
  void append(const Exec& exec, double time, std::int64_t step, GhostWidths ghosts, const Views&... views) {
    grid_.comm().collectively([&] {
      if (sizeof...(Views) != fields_.size()) {
        throw InputError("keel::GridOutput: ", sizeof...(Views), " Views were passed for ", fields_.size(), " fields");
      }
      (detail::TileLayout(views).require_tile(grid_, ghosts.along(grid_), "keel::GridOutput: a View"), ...);
    });
    begin_frame(time);
    std::size_t field = 0;
    const auto write = [&](const auto& view) {
      grid_.comm().collectively([&] { tile_to_host(exec, grid_, view, ghosts, on_host_); });
      write_field(field++);
    };
    (write(views), ...);
    end_frame(time, step);
  }

  std::int64_t frames() const { return std::ssize(times_); }

 private:
  void begin_frame(double time);
  void write_field(std::size_t field);
  void end_frame(double time, std::int64_t step);
  void write_xdmf() const;

  Decomposition grid_;
  GridGeometry geometry_;
  std::filesystem::path path_;
  Hdf5File file_;
  Hdf5Dataset time_, step_;
  std::vector<Hdf5Dataset> fields_;
  std::vector<std::string> field_names_, constant_names_;
  std::vector<double> times_;
  std::vector<T> on_host_;
};

}  // namespace keel
