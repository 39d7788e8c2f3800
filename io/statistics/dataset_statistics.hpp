/// The statistics of a dataset that may be larger than memory. Ranks share the reading, and the results have the
/// same bits for any number of them, and for any chunking of the file.
#pragma once

#include <functional>
#include <keel/core/histogram.hpp>
#include <keel/core/statistics.hpp>
#include <keel/io/statistics/stored_field.hpp>

namespace keel {

struct HistogramOptions {
  /// 0 for no histogram.
  int bins = 0;
  bool logarithmic = false;
  /// By default each result's own finite extremes, which takes a second pass over the file.
  std::optional<std::pair<double, double>> range{};
};

struct DatasetOptions {
  /// As in `FieldAxes`.
  int outer_axes = 0;
  std::vector<int> ghosts{};
  NonFinite non_finite = NonFinite::propagate;
  Decoding decoding = Decoding::apply;
  HistogramOptions histogram{};
  /// Called now and then with the share of this rank's work that is done.
  std::function<void(double)> progress{};
};

/// One entry of each list for each index of the outer axes, the last axis fastest.
struct DatasetStatistics {
  std::string path;
  Shape outer_extents;
  /// Values marked as missing enter nothing but `missing_counts`.
  std::vector<Summary> summaries{};
  std::vector<std::int64_t> missing_counts{};
  std::vector<Histogram> histograms{};

  /// The index of entry `result`.
  Shape index_of(std::int64_t result) const;
};

/// The part of a dataset of this shape that the options select. Throws, naming `name`, if they do not fit it.
Block interior_of(const Shape& shape, const DatasetOptions& options, const std::string& name);

/// Collective. Each rank passes the file as it opened it.
DatasetStatistics dataset_statistics(const Kokkos::DefaultExecutionSpace& exec, const Communicator& comm,
                                     const Hdf5File& file, const std::string& path, const DatasetOptions& options = {});

}  // namespace keel
