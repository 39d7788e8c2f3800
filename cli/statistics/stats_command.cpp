#include <algorithm>
#include <iomanip>
#include <keel/core/device.hpp>
#include <keel/io/statistics/outputs.hpp>
#include <numeric>

#include "blame.hpp"
#include "command.hpp"

namespace keel::cli {
namespace {

class StatsCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    app.add_option("file", file_, "An HDF5 or netCDF-4 file")->type_name("FILE")->required();
    app.add_option("--dataset", datasets_, "A dataset's path; repeatable (default: every numeric one)")
        ->type_name("NAME")
        ->allow_extra_args(false);
    app.add_option("--ghost", options_.ghosts, "Layers to leave out at both ends: one width, or one for each grid axis")
        ->type_name("N[,N...]")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(non_negative());
    app.add_option("--outer-axes", options_.outer_axes, "Give one result for each index of the first K axes")
        ->type_name("K")
        ->check(non_negative());
    app.add_flag("--skip-nonfinite", skip_non_finite_, "Count NaN and infinities, but leave them out of the results");
    app.add_flag("--raw", raw_, "Ignore _FillValue, missing_value, scale_factor, add_offset and _Unsigned");
    app.add_option("--histogram", options_.histogram.bins, "Add a histogram")
        ->type_name("BINS")
        ->check(CLI::Range(1, Bins::most));
    app.add_option("--range", range_, "The histogram's ends (default: each result's finite extremes)")
        ->type_name("MIN MAX")
        ->expected(2)
        ->allow_extra_args(false)
        ->check(finite());
    app.add_flag("--log-bins", options_.histogram.logarithmic, "Space the histogram's edges logarithmically");
  }

  Json run(const Context& context) override {
    const Communicator& comm = context.comm;
    const bool reports_histograms = options_.histogram.bins > 0;
    complete_options(context);
    const Hdf5File file = comm.collectively([&] { return Hdf5File::open(file_); });
    ProgressBar progress("stats", comm.is_root());
    const std::vector<std::string> paths = comm.collectively([&] { return chosen_datasets(file, progress); });

    std::vector<DatasetStatistics> results;
    results.reserve(paths.size());
    options_.progress = [&](double share) { progress.update((double(results.size()) + share) / double(paths.size())); };
    for (const std::string& path : paths) {
      results.push_back(dataset_statistics(Kokkos::DefaultExecutionSpace(), comm, file, path, options_));
    }
    if (!context.picture.empty()) {
      comm.on_root([&] { draw_histograms(results).write_png(context.picture, context.if_exists); });
    }
    if (!reports_histograms)
      std::ranges::for_each(results, [](DatasetStatistics& result) { result.histograms.clear(); });
    if (!context.output.empty()) write_statistics(comm, context.output, results, context.options, context.if_exists);
    return comm.is_root() ? as_json(results) : Json();
  }

  /// One line for each result, and a bar chart below it if it has a histogram.
  std::string table(const Json& results) const override {
    std::vector<std::vector<std::string>> lines{{"dataset"}};
    std::vector<const char*> keys{"count", "mean", "variance", "min", "max"};
    for (const char* key : {"nan_count", "inf_count", "missing_count"}) {
      if (std::any_of(results.begin(), results.end(), [&](const Json& row) { return row[key] != 0; }))
        keys.push_back(key);
    }
    lines[0].insert(lines[0].end(), keys.begin(), keys.end());
    std::string charts;
    for (const Json& row : results) {
      const std::string name = row["dataset"].get<std::string>() + (row["index"].empty() ? "" : row["index"].dump());
      lines.push_back({name});
      for (const char* key : keys) lines.back().push_back(number_text(row[key]));
      if (row.contains("histogram")) charts += concat('\n', name, '\n', bar_chart(row["histogram"]));
    }
    return aligned(lines) + charts;
  }

 private:
  void complete_options(const Context& context) {
    options_.non_finite = skip_non_finite_ ? NonFinite::skip : NonFinite::propagate;
    options_.decoding = raw_ ? Decoding::raw : Decoding::apply;
    HistogramOptions& histogram = options_.histogram;
    if (histogram.bins == 0 && !context.picture.empty()) histogram.bins = 64;
    if (histogram.bins == 0 && (histogram.logarithmic || !range_.empty())) {
      throw InputError(range_.empty() ? "--log-bins" : "--range", " needs --histogram or --picture");
    }
    if (range_.empty()) return;
    histogram.range = {range_[0], range_[1]};
    blaming("--range",
            [&] { (histogram.logarithmic ? Bins::logarithmic : Bins::linear)(histogram.bins, range_[0], range_[1]); });
  }

  /// Of datasets that nobody named, those that the axes do not fit, such as coordinates, are passed over.
  std::vector<std::string> chosen_datasets(const Hdf5File& file, ProgressBar& progress) const {
    std::vector<std::string> paths, misfits;
    double rows = 0;
    for (const std::string& path : datasets_.empty() ? numeric_datasets(file) : datasets_) {
      if (!file.contains(path))
        throw InputError("--dataset: ", file.name(), " has no ", path, among(numeric_datasets(file)));
      const auto is_same = [&](const std::string& other) {
        return std::filesystem::path("/") / other == std::filesystem::path("/") / path;
      };
      if (!datasets_.empty() && std::ranges::any_of(paths, is_same)) continue;
      const Hdf5Dataset dataset = file.dataset(path);
      const Shape shape = dataset.shape();
      try {
        interior_of(shape, options_, dataset.name());
      } catch (const InputError& error) {
        misfits.push_back(
            concat(options_.outer_axes > int(shape.size()) ? "--outer-axes: " : "--ghost: ", error.what()));
        continue;
      }
      paths.push_back(path);
      rows += std::accumulate(shape.begin(), shape.begin() + options_.outer_axes, 1.0, std::multiplies());
    }
    if (!misfits.empty() && (paths.empty() || !datasets_.empty())) throw InputError(misfits.front());
    if (paths.empty()) throw InputError(file.name(), " holds no numeric dataset");
    for (const std::string& misfit : misfits) progress.log(concat("warning: ", misfit, "; it is left out"));
    constexpr double bytes_per_row = 3000, bytes_per_bin = 300;
    require_memory<Kokkos::HostSpace>(rows * (bytes_per_row + bytes_per_bin * options_.histogram.bins),
                                      concat("--outer-axes and --histogram: a report of ", rows, " results"));
    return paths;
  }

  static std::string among(std::vector<std::string> paths) {
    constexpr std::size_t most = 10;
    if (paths.size() > most) {
      paths.resize(most);
      paths.emplace_back("...");
    }
    return paths.empty() ? "" : "; its numeric datasets are " + join(paths, ", ");
  }

  static Json as_json(const std::vector<DatasetStatistics>& datasets) {
    Json rows = Json::array();
    for (const DatasetStatistics& dataset : datasets) {
      for (std::size_t k = 0; k < dataset.summaries.size(); ++k) {
        Json row = Json::object();
        row["dataset"] = dataset.path;
        row["index"] = dataset.index_of(std::int64_t(k));
        for_each_statistic([&](const char* name, auto member) { row[name] = dataset.summaries[k].*member; });
        row["missing_count"] = dataset.missing_counts[k];
        if (!dataset.histograms.empty()) {
          const Histogram& histogram = dataset.histograms[k];
          row["histogram"] = {{"edges", histogram.bins().edges()},
                              {"counts", histogram.counts()},
                              {"below", histogram.below().count},
                              {"above", histogram.above().count}};
        }
        rows.push_back(std::move(row));
      }
    }
    return rows;
  }

  static std::string number_text(const Json& number) {
    return number.is_number_float() ? concat(std::setprecision(10), number.get<double>()) : number.dump();
  }

  static std::string bar_chart(const Json& histogram) {
    const auto counts = histogram["counts"].get<std::vector<std::int64_t>>();
    const auto tallest = double(std::max<std::int64_t>(std::ranges::max(counts), 1));
    std::vector<std::vector<std::string>> lines{{"from", "to", "count"}};
    for (std::size_t k = 0; k < counts.size(); ++k) {
      lines.push_back({number_text(histogram["edges"][k]), number_text(histogram["edges"][k + 1]), concat(counts[k]),
                       std::string(std::size_t(std::ceil(40 * double(counts[k]) / tallest)), '#')});
    }
    for (const char* key : {"below", "above"}) {
      if (histogram[key] != 0) lines.push_back({key, "", histogram[key].dump()});
    }
    return aligned(lines);
  }

  static std::string aligned(const std::vector<std::vector<std::string>>& lines) {
    std::vector<std::size_t> widths;
    for (const auto& cells : lines) {
      widths.resize(std::max(widths.size(), cells.size()));
      for (std::size_t k = 0; k < cells.size(); ++k) widths[k] = std::max(widths[k], cells[k].size());
    }
    std::string text;
    for (const auto& cells : lines) {
      for (std::size_t k = 0; k < cells.size(); ++k) text.append(cells[k]).append(widths[k] - cells[k].size() + 2, ' ');
      text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
  }

  std::string file_;
  std::vector<std::string> datasets_;
  std::vector<double> range_;
  bool skip_non_finite_ = false, raw_ = false;
  DatasetOptions options_;
};

Arguments stats_demo() {
#ifdef KEEL_WITH_SHALLOW_WATER_COMMAND
  return {"shallow-water.h5", "--dataset", "bed", "--dataset", "h", "--dataset", "hu", "--histogram", "60"};
#else
  return {};
#endif
}

const Registration<StatsCommand> stats_registration({.name = "stats",
                                                     .summary = "Statistics and histograms of an HDF5 or netCDF-4 file",
                                                     .demo = stats_demo(),
                                                     .demo_order = 1});

}  // namespace
}  // namespace keel::cli
