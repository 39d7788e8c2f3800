#include <algorithm>
#include <keel/parallel/global_histogram.hpp>
#include <keel/parallel/global_merge.hpp>

namespace keel {

void all_merge(const Communicator& comm, std::span<Histogram> histograms) {
  if (comm.size() == 1) return;
  std::vector<Tally> tallies;
  std::vector<double> settings;
  for (const Histogram& histogram : histograms) {
    const Bins& bins = histogram.bins();
    tallies.insert(tallies.end(), histogram.tallies().begin(), histogram.tallies().end());
    settings.insert(settings.end(), {double(bins.is_logarithmic() ? -bins.count() : bins.count()),
                                     bins.edges().front() + 0.0, bins.edges().back() + 0.0});
  }
  const std::string_view bytes(reinterpret_cast<const char*>(settings.data()), settings.size() * sizeof(double));
  require_same_on_all_ranks(comm, std::int64_t(std::hash<std::string_view>()(bytes) >> 1),
                            "keel::all_merge: the histograms need the same bins, but their checksum");
  all_merge(comm, std::span(tallies));
  auto next = tallies.begin();
  for (Histogram& histogram : histograms) {
    next = std::ranges::copy_n(next, std::ssize(histogram.tallies()), histogram.tallies().begin()).in;
  }
}

}  // namespace keel
