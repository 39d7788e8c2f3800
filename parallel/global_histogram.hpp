#pragma once

#include <keel/core/histogram.hpp>
#include <keel/parallel/communicator.hpp>

namespace keel {

/// Replaces each histogram by its merge over the ranks, with the same bits for any number of them. Collective; throws
/// on all ranks unless they have the same bins.
void all_merge(const Communicator& comm, std::span<Histogram> histograms);

}  // namespace keel
