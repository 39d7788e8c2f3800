#include <keel/core/field_histogram.hpp>
#include <keel/io/statistics/block_cut.hpp>
#include <keel/io/statistics/dataset_statistics.hpp>
#include <keel/parallel/decomposition.hpp>
#include <keel/parallel/global_histogram.hpp>
#include <keel/parallel/global_merge.hpp>
#include <keel/parallel/global_reduce.hpp>
#include <map>

namespace keel {
namespace {

using DefaultExec = Kokkos::DefaultExecutionSpace;

/// A block stays in a host core's cache between reading and summing; a GPU needs more to hide its launches.
constexpr std::int64_t block_values = is_gpu<DefaultExec> ? 1 << 20 : 1 << 17;

/// One rank's share of a dataset, block by block, each as a View of (results, points).
class BlockStream {
 public:
  BlockStream(const DefaultExec& exec, const Communicator& comm, StoredField field, const DatasetOptions& options)
      : field_(std::move(field)),
        region_(interior_of(field_.shape(), options, field_.name())),
        outer_extents_(region_.extents.begin(), region_.extents.begin() + options.outer_axes),
        tiles_(region_, field_.chunk(), block_values),
        share_(even_share(tiles_.size(), comm.size(), comm.rank())),
        buffer_(
            allocate<decltype(buffer_)>(exec, "keel::dataset_statistics::block", min(region_.size(), block_values))) {}

  const Shape& outer_extents() const { return outer_extents_; }

  /// Calls `visit(view, results, missing)` with the number of each row's result, and its count of missing values.
  template <class Visit, class Progress>
  void for_each(const Visit& visit, const Progress& progress) {
    for (std::int64_t tile = share_[0]; tile < share_[1]; ++tile) {
      // A tile is cut further only if it is one very large chunk.
      const BlockCut blocks(tiles_[tile], Shape(field_.shape().size(), 1), block_values);
      for (std::int64_t k = 0; k < blocks.size(); ++k) {
        const Block block = blocks[k];
        const std::vector<std::int64_t> results = results_in(block);
        std::vector<std::int64_t> missing(results.size());
        if (field_.holds_plain_floats()) {
          auto* values = reinterpret_cast<float*>(buffer_.data());
          field_.read(block, values);
          visit(Rows<float>(values, results.size(), block.size() / results.size()), results, missing);
        } else {
          field_.read(block, buffer_.data(), missing);
          visit(Rows<double>(buffer_.data(), results.size(), block.size() / results.size()), results, missing);
        }
      }
      progress(double(tile + 1 - share_[0]) / double(share_[1] - share_[0]));
    }
  }

 private:
  template <class Real>
  using Rows = Kokkos::View<Real**, Kokkos::LayoutRight, PinnedSpace>;

  std::vector<std::int64_t> results_in(const Block& block) const {
    std::vector<std::int64_t> results{0};
    for (std::size_t axis = 0; axis < outer_extents_.size(); ++axis) {
      std::vector<std::int64_t> finer;
      for (const std::int64_t result : results) {
        for (std::int64_t k = 0; k < block.extents[axis]; ++k) {
          finer.push_back(result * outer_extents_[axis] + block.offset[axis] + k);
        }
      }
      results = std::move(finer);
    }
    return results;
  }

  StoredField field_;
  Block region_;
  Shape outer_extents_;
  BlockCut tiles_;
  std::array<std::int64_t, 2> share_;
  Kokkos::View<double*, PinnedSpace> buffer_;
};

Bins bins_for(const HistogramOptions& options, const Statistics& statistics, const std::string& name) {
  const auto make = options.logarithmic ? Bins::logarithmic : Bins::linear;
  if (options.range) return make(options.bins, options.range->first, options.range->second);
  const Summary finite = statistics.summary(NonFinite::skip);
  if (finite.count == 0) return make(options.bins, options.logarithmic, options.logarithmic ? 10 : 1);
  if (options.logarithmic && finite.min <= 0) {
    throw InputError(name, " has values down to ", finite.min, ", so logarithmic bins need a range to be given");
  }
  // Values that hardly differ leave no room for the edges between them.
  const double digits_lost = options.logarithmic ? 1 + std::abs(std::log(finite.max)) : 1;
  const double least_width = 16 * epsilon<double> * options.bins * digits_lost * std::max(finite.abs_max, 1e-300);
  double margin = finite.max - finite.min < least_width ? least_width : 0;
  if (finite.min == finite.max) margin = std::max(margin, options.logarithmic ? finite.min / 2 : 0.5);
  constexpr double huge = std::numeric_limits<double>::max();
  return make(options.bins, std::max(finite.min - margin, -huge), std::min(finite.max + margin, huge));
}

/// Adds each block to the histograms of its results.
class BlockHistograms {
 public:
  BlockHistograms(const DefaultExec& exec, std::vector<Histogram>& histograms) : exec_(exec), histograms_(histograms) {}

  template <class View>
  void add(const View& rows, const std::vector<std::int64_t>& results, const std::vector<std::int64_t>& missing) {
    if (results != planned_results_) {
      std::vector<Bins> bins;
      bins.reserve(results.size());
      for (const std::int64_t result : results) bins.push_back(histograms_[result].bins());
      plan_.emplace(exec_, rows, bins, FieldAxes{.outer_axes = 1});
      planned_results_ = results;
    }
    const std::span<Histogram> parts = (*plan_)(exec_, rows);
    for (std::size_t k = 0; k < results.size(); ++k) {
      parts[k].tallies().back().count -= missing[k];
      histograms_[results[k]].merge(parts[k]);
    }
  }

 private:
  DefaultExec exec_;
  std::vector<Histogram>& histograms_;
  std::vector<std::int64_t> planned_results_;
  std::optional<FieldHistogram<>> plan_;
};

}  // namespace

Shape DatasetStatistics::index_of(std::int64_t result) const {
  Shape index(outer_extents.size());
  for (std::size_t k = index.size(); k-- > 0; result /= outer_extents[k]) index[k] = result % outer_extents[k];
  return index;
}

Block interior_of(const Shape& shape, const DatasetOptions& options, const std::string& name) {
  const int grid_axes = int(shape.size()) - options.outer_axes;
  const std::string subject = shape.empty() ? name + " is a scalar" : concat(name, " is ", join(shape, "x"));
  if (options.outer_axes < 0 || grid_axes < 0) {
    throw InputError(subject, " and cannot have ", options.outer_axes, " outer axes");
  }
  if (options.ghosts.size() > 1 && int(options.ghosts.size()) != grid_axes) {
    throw InputError(subject, ", with ", grid_axes, " grid axes, but there are ", options.ghosts.size(),
                     " ghost widths");
  }
  Block region{Shape(shape.size(), 0), shape};
  for (int k = 0; k < grid_axes && !options.ghosts.empty(); ++k) {
    const std::int64_t ghost = options.ghosts[options.ghosts.size() == 1 ? 0 : k];
    const int axis = options.outer_axes + k;
    if (shape[axis] == 0) continue;
    if (ghost < 0 || 2 * ghost > shape[axis]) {
      throw InputError(subject, " and cannot have ", ghost, " ghost layers at each end of axis ", axis);
    }
    region.offset[axis] = ghost;
    region.extents[axis] -= 2 * ghost;
  }
  return region;
}

DatasetStatistics dataset_statistics(const DefaultExec& exec, const Communicator& comm, const Hdf5File& file,
                                     const std::string& path, const DatasetOptions& options) {
  const HistogramOptions& wanted = options.histogram;
  const bool needs_second_pass = wanted.bins > 0 && !wanted.range;
  const auto progress_from = [&](double start) {
    return [&, start](double share) {
      if (options.progress) options.progress(start + share / (needs_second_pass ? 2 : 1));
    };
  };
  std::optional<BlockStream> stream;
  std::vector<Statistics> totals;
  DatasetStatistics result{path, {}};
  BlockHistograms histograms(exec, result.histograms);
  const auto make_histograms = [&] {
    for (const Statistics& total : totals) result.histograms.emplace_back(bins_for(wanted, total, path));
  };

  comm.collectively([&] {
    stream.emplace(exec, comm, StoredField(file, path, options.decoding), options);
    result.outer_extents = stream->outer_extents();
    double count = 1;
    for (const std::int64_t extent : result.outer_extents) count *= double(extent);
    const double bytes = count * (4.0 * sizeof(Statistics) + 3.0 * wanted.bins * sizeof(Tally));
    if (bytes > 1e7) require_memory<Kokkos::HostSpace>(bytes, concat(path, ", with ", count, " results,"));
    totals.resize(std::size_t(count));
    result.missing_counts.resize(totals.size());
    if (wanted.bins > 0 && !needs_second_pass) make_histograms();

    std::map<std::size_t, FieldStatistics<>> plans;
    const auto add_block = [&](const auto& rows, const auto& results, const auto& missing) {
      const auto plan = plans.try_emplace(results.size(), exec, rows, FieldAxes{.outer_axes = 1}).first;
      const std::span<Statistics> parts = plan->second(exec, rows);
      for (std::size_t k = 0; k < results.size(); ++k) {
        parts[k].forget_nans(missing[k]);
        totals[results[k]].merge(parts[k]);
        result.missing_counts[results[k]] += missing[k];
      }
      if (!result.histograms.empty()) histograms.add(rows, results, missing);
    };
    stream->for_each(add_block, progress_from(0));
  });
  all_merge(comm, std::span(totals));
  all_reduce(comm, std::span(result.missing_counts), MPI_SUM);
  for (const Statistics& total : totals) result.summaries.push_back(total.summary(options.non_finite));

  if (needs_second_pass) {
    comm.collectively([&] {
      make_histograms();
      stream->for_each([&](const auto&... block) { histograms.add(block...); }, progress_from(0.5));
    });
  }
  if (wanted.bins > 0) all_merge(comm, result.histograms);
  return result;
}

}  // namespace keel
