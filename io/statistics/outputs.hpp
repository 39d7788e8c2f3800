/// Files and pictures of statistics.
#pragma once

#include <keel/io/image.hpp>
#include <keel/io/statistics/dataset_statistics.hpp>

namespace keel {

/// Calls `visit(name, member)` with a pointer to each member of Summary, under its name in files and JSON.
template <class Visit>
void for_each_statistic(const Visit& visit) {
  visit("count", &Summary::count);
  visit("nan_count", &Summary::nan_count);
  visit("inf_count", &Summary::inf_count);
  visit("sum", &Summary::sum);
  visit("mean", &Summary::mean);
  visit("variance", &Summary::variance);
  visit("min", &Summary::min);
  visit("max", &Summary::max);
  visit("abs_min", &Summary::abs_min);
  visit("abs_max", &Summary::abs_max);
}

/// One group for each dataset, at its path. Collective. `options` is free text for the file's provenance.
void write_statistics(const Communicator& comm, const std::filesystem::path& path,
                      std::span<const DatasetStatistics> datasets, const std::string& options = "",
                      IfExists if_exists = IfExists::refuse);

inline constexpr int most_drawn_histograms = 6;

/// The first `most_drawn_histograms` histograms, one below another. Throws if there is none.
Image draw_histograms(std::span<const DatasetStatistics> datasets);

}  // namespace keel
