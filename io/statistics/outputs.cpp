#include <algorithm>
#include <keel/io/plot.hpp>
#include <keel/io/staged_file.hpp>
#include <keel/io/statistics/outputs.hpp>

namespace keel {
namespace {

/// Writes `row_of(result)`, a list of `length` values or else one value, for each result.
template <class RowOf>
void write_rows(Hdf5File& file, const DatasetStatistics& dataset, const std::string& name, int length,
                const RowOf& row_of) {
  decltype(row_of(0)) values;
  for (std::size_t result = 0; result < dataset.summaries.size(); ++result) {
    const auto row = row_of(result);
    values.insert(values.end(), row.begin(), row.end());
  }
  Shape shape = dataset.outer_extents;
  if (length > 0) shape.push_back(length);
  Hdf5Dataset target = file.create_dataset<typename decltype(values)::value_type>(dataset.path + "/" + name, shape);
  if (!values.empty()) target.write_from_root(values.data(), Shape(shape.size(), 0), shape);
}

Image draw_histogram(const std::string& title, const Histogram& histogram, int rows) {
  const std::vector<double>& edges = histogram.bins().edges();
  const std::vector<std::int64_t> counts = histogram.counts();
  const std::vector<double> heights(counts.begin(), counts.end());
  Plot plot(title, {"value", edges.front(), edges.back(), histogram.bins().is_logarithmic()},
            {"count", 0, 1.05 * std::max(std::ranges::max(heights), 1.0)}, 880, rows);
  plot.bars(edges, heights);
  return plot.image();
}

}  // namespace

void write_statistics(const Communicator& comm, const std::filesystem::path& path,
                      std::span<const DatasetStatistics> datasets, const std::string& options, IfExists if_exists) {
  double bytes = 0;
  for (const DatasetStatistics& dataset : datasets) {
    const int bins = dataset.histograms.empty() ? 0 : dataset.histograms.front().bins().count();
    bytes += 16384 + 8 * double(dataset.summaries.size()) * (14 + 2.0 * bins);
  }
  StagedFile staged(comm, path, {"statistics", 1, options}, if_exists, bytes);
  Hdf5File& file = staged.file();
  for (const DatasetStatistics& dataset : datasets) {
    for_each_statistic([&](const char* name, auto member) {
      write_rows(file, dataset, name, 0, [&](std::size_t k) { return std::vector{dataset.summaries[k].*member}; });
    });
    write_rows(file, dataset, "missing_count", 0,
               [&](std::size_t k) { return std::vector{dataset.missing_counts[k]}; });
    if (dataset.histograms.empty()) continue;
    const std::vector<Histogram>& histograms = dataset.histograms;
    const int bins = histograms.front().bins().count();
    write_rows(file, dataset, "histogram/edges", bins + 1, [&](std::size_t k) { return histograms[k].bins().edges(); });
    write_rows(file, dataset, "histogram/counts", bins, [&](std::size_t k) { return histograms[k].counts(); });
    write_rows(file, dataset, "histogram/below", 0,
               [&](std::size_t k) { return std::vector{histograms[k].below().count}; });
    write_rows(file, dataset, "histogram/above", 0,
               [&](std::size_t k) { return std::vector{histograms[k].above().count}; });
  }
  staged.finish();
}

Image draw_histograms(std::span<const DatasetStatistics> datasets) {
  std::vector<std::pair<std::string, const Histogram*>> panels;
  for (const DatasetStatistics& dataset : datasets) {
    for (std::size_t k = 0; k < dataset.histograms.size() && panels.size() < most_drawn_histograms; ++k) {
      const std::string index =
          dataset.outer_extents.empty() ? "" : concat(" [", join(dataset.index_of(std::int64_t(k)), ", "), "]");
      const Summary& summary = dataset.summaries[k];
      panels.emplace_back(concat(dataset.path, index, ": mean ", summary.mean, ", variance ", summary.variance),
                          &dataset.histograms[k]);
    }
  }
  if (panels.empty()) throw InputError("there is no histogram to draw");
  std::vector<Image> images;
  images.reserve(panels.size());
  for (const auto& [title, histogram] : panels)
    images.push_back(draw_histogram(title, *histogram, panels.size() == 1 ? 480 : 200));
  return stack_images(images);
}

}  // namespace keel
