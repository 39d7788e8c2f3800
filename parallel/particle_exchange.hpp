#pragma once

#include <algorithm>
#include <keel/core/math.hpp>
#include <keel/parallel/decomposition.hpp>
#include <keel/parallel/neighbour_messages.hpp>

namespace keel {

/// A block of tiles, in steps from this rank's tile: from `first` to `last`, both included, along each axis.
struct TileSteps {
  int first[max_dimensions] = {0, 0, 0};
  int last[max_dimensions] = {0, 0, 0};
};

/// How many times a particle's way to another tile crosses the periodic end of each axis, upwards counted positive.
/// The receiver should see the particle that many periods lower.
struct Wraps {
  int along[max_dimensions] = {0, 0, 0};
};

/// Sends particles to the ranks of nearby tiles: once, as they migrate, or at every step, as ghosts. There is one
/// message for each neighbouring rank. Every call is collective. With threads, the order of arrival is not fixed.
template <class Record, class Exec = Kokkos::DefaultExecutionSpace>
class ParticleExchange {
 public:
  /// Particles can go up to `reach` tiles along each axis.
  ParticleExchange(const Exec& exec, const Decomposition& tiles, const RankCoordinates& reach,
                   Staging staging = Staging::automatic)
      : counts_(tiles.comm(), Staging::host), records_(tiles.comm(), staging) {
    std::vector<Route> routes;
    RankCoordinates step{};
    for (step[0] = -reach[0]; step[0] <= reach[0]; ++step[0]) {
      for (step[1] = -reach[1]; step[1] <= reach[1]; ++step[1]) {
        for (step[2] = -reach[2]; step[2] <= reach[2]; ++step[2]) routes.push_back(route_to(tiles, step));
      }
    }
    std::copy(reach.begin(), reach.end(), router_.reach);
    router_.routes = copy_to_device(exec, "keel::ParticleExchange::routes", routes);
    router_.cursors = allocate<Array<int>>(exec, "keel::ParticleExchange::cursors", links_.size());
    host_cursors_ = allocate<Kokkos::View<int*, PinnedSpace>>(exec, "keel::ParticleExchange::counts", links_.size());
    counts_.set_links(exec, links_);
  }

  /// Chooses what `exchange` sends: particle i < `count` goes to the tiles of `tiles_of(i)`, a TileSteps, other than
  /// this one and those beyond the reach or a closed end. Returns how many particles will arrive. Waits for `exec`.
  template <class TilesOf>
  int plan(const Exec& exec, int count, const TilesOf& tiles_of) {
    Kokkos::deep_copy(exec, router_.cursors, 0);
    router_.route(exec, count, tiles_of, {});
    Kokkos::deep_copy(exec, host_cursors_, router_.cursors);
    fence(exec, "keel::ParticleExchange::counted");
    std::copy_n(host_cursors_.data(), links_.size(), counts_.send_buffer());
    counts_.start(exec);
    counts_.finish();

    sent_ = received_ = 0;
    for (std::size_t link = 0; link < links_.size(); ++link) {
      links_[link].send_count = host_cursors_(link);
      links_[link].receive_count = counts_.receive_buffer()[link];
      host_cursors_(link) = sent_;
      sent_ += int(links_[link].send_count);
      received_ += int(links_[link].receive_count);
    }
    records_.set_links(exec, links_);
    if (sent_ > int(parcels_.size())) {
      parcels_ = allocate<Array<Parcel>>(exec, "keel::ParticleExchange::parcels", sent_ + sent_ / 4 + 64);
    }
    Kokkos::deep_copy(exec, router_.cursors, host_cursors_);
    if (sent_ > 0) router_.route(exec, count, tiles_of, parcels_);
    return received_;
  }

  /// Sends `pack(i, wraps)` for each planned particle and tile, then calls `unpack(k, record)` for arrival k. Between
  /// two plans, k always stands for the same particle. Allocates nothing; the unpacking is left running on `exec`.
  template <class Pack, class Unpack>
  void exchange(const Exec& exec, const Pack& pack, const Unpack& unpack) {
    const Parcel* parcels = parcels_.data();
    Record* outgoing = records_.send_buffer();
    const Record* incoming = records_.receive_buffer();
    Kokkos::parallel_for(
        "keel::ParticleExchange::pack", index_range(exec, sent_),
        KOKKOS_LAMBDA(std::int64_t k) { outgoing[k] = pack(parcels[k].particle, parcels[k].wraps); });
    records_.start(exec);
    records_.finish();
    Kokkos::parallel_for(
        "keel::ParticleExchange::unpack", index_range(exec, received_),
        KOKKOS_LAMBDA(std::int64_t k) { unpack(int(k), incoming[k]); });
  }

  // The types below are public because nvcc requires it of all that a kernel captures.
  template <class T>
  using Array = Kokkos::View<T*, typename Exec::memory_space>;

  struct Route {
    /// Negative where nothing is sent.
    int link = -1;
    Wraps wraps{};
  };

  struct Parcel {
    int particle;
    Wraps wraps;
  };

  struct Router {
    int reach[max_dimensions] = {};
    Array<Route> routes;
    Array<int> cursors;

    /// Advances a link's cursor for each of its particles, and lists the particle there unless `parcels` is empty.
    template <class TilesOf>
    void route(const Exec& exec, int count, const TilesOf& tiles_of, const Array<Parcel>& parcels) const {
      const Router self = *this;
      Kokkos::parallel_for(
          "keel::ParticleExchange::route", index_range(exec, count), KOKKOS_LAMBDA(std::int64_t particle) {
            const TileSteps steps = tiles_of(int(particle));
            const int* r = self.reach;
            for (int a = max(steps.first[0], -r[0]); a <= min(steps.last[0], r[0]); ++a) {
              for (int b = max(steps.first[1], -r[1]); b <= min(steps.last[1], r[1]); ++b) {
                for (int c = max(steps.first[2], -r[2]); c <= min(steps.last[2], r[2]); ++c) {
                  const Route& way = self.routes(((a + r[0]) * (2 * r[1] + 1) + b + r[1]) * (2 * r[2] + 1) + c + r[2]);
                  if (way.link < 0) continue;
                  const int place = Kokkos::atomic_fetch_add(&self.cursors(way.link), 1);
                  if (parcels.size() > 0) parcels(place) = {int(particle), way.wraps};
                }
              }
            }
          });
    }
  };

 private:
  Route route_to(const Decomposition& tiles, const RankCoordinates& step) {
    const std::optional<int> rank = tiles.neighbour(step);
    if (!rank || step == RankCoordinates{}) return {};
    const auto known = std::find_if(links_.begin(), links_.end(), [&](auto& link) { return link.rank == *rank; });
    Route route{int(known - links_.begin())};
    if (known == links_.end()) links_.push_back({*rank, 1, 1});
    for (int axis = 0; axis < max_dimensions; ++axis) {
      const int unwrapped = tiles.coordinates()[axis] + step[axis];
      route.wraps.along[axis] = (unwrapped - tiles.coordinates_of(*rank)[axis]) / tiles.rank_grid()[axis];
    }
    return route;
  }

  NeighbourMessages<int, Exec> counts_;
  NeighbourMessages<Record, Exec> records_;
  std::vector<MessageLink> links_;
  Router router_;
  Kokkos::View<int*, PinnedSpace> host_cursors_;
  Array<Parcel> parcels_;
  int sent_ = 0, received_ = 0;
};

}  // namespace keel
