/// What `keel logistic` and `keel mandelbrot` do with their options. Every call is collective.
#pragma once

#include <functional>
#include <keel/io/maps/files.hpp>

namespace keel::cli {

/// An empty path asks for no file.
struct MapOutputs {
  maps::Destination file;
  std::string picture;
  std::function<void(double share_done)> show_progress;
};

struct LogisticOptions {
  std::vector<double> r{0, 4}, start{}, picture_range{};
  std::int64_t points = 4800, transient = 1000, keep = 500, lyapunov_steps = 0;
};

struct LogisticTotals {
  std::int64_t diverged = 0, chaotic = 0;
};

LogisticTotals run_logistic(const Communicator& comm, const LogisticOptions& options, const MapOutputs& outputs);

struct MandelbrotOptions {
  std::vector<double> x{}, y{-1.25, 1.25}, radius{2.5}, start{0, 0}, julia{};
  std::vector<std::int64_t> size{1200, 1000};
  int limit = 256;
};

struct MandelbrotTotals {
  std::int64_t sum_of_counts = 0, points_at_limit = 0;
};

MandelbrotTotals run_mandelbrot(const Communicator& comm, const MandelbrotOptions& options, const MapOutputs& outputs);

}  // namespace keel::cli
