#include "maps_runs.hpp"

#include <keel/io/maps/pictures.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <keel/physics/maps/in_pieces.hpp>
#include <numeric>

namespace keel::cli {
namespace {

using MapExec = Kokkos::DefaultExecutionSpace;

std::vector<double> spaced_values(const Communicator& comm, const std::string& option, const std::vector<double>& range,
                                  std::int64_t count) {
  const int sharers = comm.node().size();
  return comm.collectively([&] {
    require_memory<Kokkos::HostSpace>(8.0 * double(count) * sharers, concat(option, ": a list of ", count, " values"));
    return maps::evenly_spaced(range[0], range[1], count);
  });
}

maps::Share share_of(const Communicator& comm, std::int64_t total, double item_bytes, const std::string& item) {
  const int sharers = comm.node().size();
  const std::int64_t fits = comm.collectively([&] { return maps::fitting_piece<MapExec>(item_bytes, item, sharers); });
  return {total, global_min(comm, fits), comm.rank(), comm.size()};
}

/// Sends each piece to the file and the picture, where those were asked for.
template <class File, class Picture>
struct MapSinks {
  const Communicator& comm;
  const MapOutputs& outputs;
  const maps::Share& share;
  std::optional<File> file{};
  std::optional<Picture> picture{};
  std::int64_t pieces_done = 0;

  template <class Piece>
  void take(const Piece& piece) {
    if (file) file->write(piece);
    if (picture) picture->add(piece);
    outputs.show_progress(double(++pieces_done) / double(share.pieces()));
  }

  void finish() {
    if (file) file->finish();
    if (!picture) return;
    const Image image = picture->draw(comm);
    comm.on_root([&] { image.write_png(outputs.picture, outputs.file.if_exists); });
  }
};

PlotAxis logistic_state_axis(const LogisticOptions& options) {
  if (!options.picture_range.empty()) return {"x", options.picture_range[0], options.picture_range[1]};
  return options.r[0] < -1 ? PlotAxis{"x", -0.52, 1.52} : PlotAxis{"x", -0.01, 1.01};
}

std::string escape_title(const MandelbrotOptions& options) {
  const auto complex = [](const std::vector<double>& z) {
    return concat(z[0], z[1] < 0 ? " - " : " + ", std::abs(z[1]), 'i');
  };
  if (!options.julia.empty()) return "Julia set of " + complex(options.julia);
  return options.start == std::vector{0.0, 0.0} ? "Mandelbrot set" : "Mandelbrot set from " + complex(options.start);
}

}  // namespace

LogisticTotals run_logistic(const Communicator& comm, const LogisticOptions& options, const MapOutputs& outputs) {
  const std::vector<double> rates = spaced_values(comm, "--points", options.r, options.points);
  const maps::Share share = share_of(comm, options.points, 8 * (double(options.keep) + 2), "--keep: one orbit");
  const bool has_exponents = options.lyapunov_steps > 0;
  MapSinks<maps::SweepFile, maps::BifurcationDiagram> sinks{comm, outputs, share};
  if (!outputs.file.path.empty()) {
    Hdf5Object& root = sinks.file.emplace(comm, outputs.file, rates, options.keep, has_exponents).file();
    root.set_attribute("map", "logistic");
    root.set_attribute("start", options.start[0]);
    root.set_attribute("transient", options.transient);
    root.set_attribute("lyapunov_steps", options.lyapunov_steps);
  }
  if (!outputs.picture.empty()) {
    sinks.picture.emplace("Logistic map", PlotAxis{"r", rates.front(), rates.back()}, logistic_state_axis(options),
                          options.points, has_exponents);
  }

  LogisticTotals own;
  maps::sweep_in_pieces(MapExec(), maps::Logistic{}, rates, options.start[0],
                        {options.transient, options.keep, options.lyapunov_steps}, share,
                        [&](const maps::SweepPiece<double>& piece) {
                          for (const double x : piece.orbit.last(piece.parameters.count)) {
                            own.diverged += !std::isfinite(x);
                          }
                          for (const double exponent : piece.exponents) own.chaotic += exponent > 0;
                          sinks.take(piece);
                        });
  sinks.finish();
  return {global_sum(comm, own.diverged), global_sum(comm, own.chaotic)};
}

MandelbrotTotals run_mandelbrot(const Communicator& comm, const MandelbrotOptions& options, const MapOutputs& outputs) {
  const std::int64_t nx = options.size[0], ny = options.size[1];
  const std::vector<double> xs = spaced_values(comm, "--size", options.x, nx);
  const std::vector<double> ys = spaced_values(comm, "--size", options.y, ny);
  const maps::Share share = share_of(comm, ny, 4 * double(nx) + 8, "--size: one row");
  const bool is_julia = !options.julia.empty();
  MapSinks<maps::EscapeFile, maps::EscapePicture> sinks{comm, outputs, share};
  if (!outputs.file.path.empty()) {
    Hdf5Object& root = sinks.file.emplace(comm, outputs.file, xs, ys).file();
    root.set_attribute("map", is_julia ? "julia" : "mandelbrot");
    root.set_attribute(is_julia ? "c" : "start", is_julia ? options.julia : options.start);
    root.set_attribute("radius", options.radius[0]);
    root.set_attribute("limit", options.limit);
  }
  if (!outputs.picture.empty()) {
    sinks.picture.emplace(escape_title(options), PlotAxis{"real part", xs.front(), xs.back()},
                          PlotAxis{"imaginary part", ys.front(), ys.back()}, nx, ny, options.limit);
  }

  MandelbrotTotals own;
  const auto take = [&](const maps::EscapePiece& piece) {
    own.sum_of_counts =
        std::reduce(piece.counts.begin(), piece.counts.end(), own.sum_of_counts, std::plus<std::int64_t>());
    own.points_at_limit += std::count(piece.counts.begin(), piece.counts.end(), options.limit - 1);
    sinks.take(piece);
  };
  const auto run = [&](const auto& system) {
    maps::escape_time_in_pieces(MapExec(), system, xs, ys, {options.radius[0], options.limit}, share, take);
  };
  if (is_julia) {
    run(maps::Julia{options.julia[0], options.julia[1]});
  } else {
    run(maps::Mandelbrot{options.start[0], options.start[1]});
  }
  sinks.finish();
  return {global_sum(comm, own.sum_of_counts), global_sum(comm, own.points_at_limit)};
}

}  // namespace keel::cli
