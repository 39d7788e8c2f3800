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

namespace detail {

struct ParticleRoute {
  /// Negative where nothing is sent.
  int link = -1;
  Wraps wraps{};
};

struct Parcel {
  int particle;
  Wraps wraps;
};

/// Advances a link's cursor for each of its particles, and lists the particle there unless `parcels` is null.
template <class TilesOf>
struct RouteParticles {
  TilesOf tiles_of;
  int reach[max_dimensions];
  const ParticleRoute* routes;
  int* cursors;
  Parcel* parcels;

  KOKKOS_INLINE_FUNCTION void operator()(int particle) const {
    const TileSteps steps = tiles_of(particle);
    const int* r = reach;
    for (int a = max(steps.first[0], -r[0]); a <= min(steps.last[0], r[0]); ++a) {
      for (int b = max(steps.first[1], -r[1]); b <= min(steps.last[1], r[1]); ++b) {
        for (int c = max(steps.first[2], -r[2]); c <= min(steps.last[2], r[2]); ++c) {
          const ParticleRoute& route = routes[((a + r[0]) * (2 * r[1] + 1) + b + r[1]) * (2 * r[2] + 1) + c + r[2]];
          if (route.link < 0) continue;
          const int place = Kokkos::atomic_fetch_add(&cursors[route.link], 1);
          if (parcels) parcels[place] = {particle, route.wraps};
        }
      }
    }
  }
};

template <class Record, class Pack>
struct PackParcels {
  Pack pack;
  const Parcel* parcels;
  Record* records;

  KOKKOS_INLINE_FUNCTION void operator()(int k) const { records[k] = pack(parcels[k].particle, parcels[k].wraps); }
};

template <class Record, class Unpack>
struct UnpackParcels {
  Unpack unpack;
  const Record* records;

  KOKKOS_INLINE_FUNCTION void operator()(int k) const { unpack(k, records[k]); }
};

}  // namespace detail

/// Sends particles to the ranks of nearby tiles: once, as they migrate, or at every step, as ghosts. There is one
/// message for each neighbouring rank. Every call is collective. With threads, the order of arrival is not fixed.
template <class Record, class Exec = Kokkos::DefaultExecutionSpace>
class ParticleExchange {
 public:
  /// Particles can go up to `reach` tiles along each axis.
  ParticleExchange(const Exec& exec, const Decomposition& tiles, const RankCoordinates& reach,
                   Staging staging = Staging::automatic)
      : comm_(tiles.comm()), counts_(tiles.comm(), Staging::host), records_(tiles.comm(), staging), reach_(reach) {
    std::vector<Route> routes;
    RankCoordinates step{};
    for (step[0] = -reach[0]; step[0] <= reach[0]; ++step[0]) {
      for (step[1] = -reach[1]; step[1] <= reach[1]; ++step[1]) {
        for (step[2] = -reach[2]; step[2] <= reach[2]; ++step[2]) routes.push_back(route_to(tiles, step));
      }
    }
    routes_ = copy_to_device(exec, "keel::ParticleExchange::routes", routes);
    cursors_ = allocate<Array<int>>(exec, "keel::ParticleExchange::cursors", links_.size());
    host_cursors_ = allocate<Kokkos::View<int*, PinnedSpace>>(exec, "keel::ParticleExchange::counts", links_.size());
    counts_.set_links(exec, links_);
  }

  /// Chooses what `exchange` sends: particle i < `count` goes to the tiles of `tiles_of(i)`, a TileSteps, other than
  /// this one and those beyond the reach or a closed end. Returns how many particles will arrive. Waits for `exec`.
  template <class TilesOf>
  int plan(const Exec& exec, int count, const TilesOf& tiles_of) {
    Kokkos::deep_copy(exec, cursors_, 0);
    route(exec, count, tiles_of, nullptr);
    Kokkos::deep_copy(exec, host_cursors_, cursors_);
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
    comm_.collectively([&] {
      records_.set_links(exec, links_);
      if (sent_ <= int(parcels_.size())) return;
      parcels_ = allocate<Array<Parcel>>(exec, "keel::ParticleExchange::parcels", sent_ + sent_ / 4 + 64);
    });
    Kokkos::deep_copy(exec, cursors_, host_cursors_);
    if (sent_ > 0) route(exec, count, tiles_of, parcels_.data());
    return received_;
  }

  /// Sends `pack(i, wraps)` for each planned particle and tile, then calls `unpack(k, record)` for arrival k. Between
  /// two plans, k always stands for the same particle. Allocates nothing; the unpacking is left running on `exec`.
  template <class Pack, class Unpack>
  void exchange(const Exec& exec, const Pack& pack, const Unpack& unpack) {
    start(exec, pack);
    finish(exec, unpack);
  }

  /// The first half of `exchange`. Waits for `exec`, and leaves the messages in flight until `finish` or `discard`.
  template <class Pack>
  void start(const Exec& exec, const Pack& pack) {
    Kokkos::parallel_for("keel::ParticleExchange::pack", index_range(exec, sent_),
                         detail::PackParcels<Record, Pack>{pack, parcels_.data(), records_.send_buffer()});
    records_.start(exec);
  }

  void discard() { records_.finish(); }

  template <class Unpack>
  void finish(const Exec& exec, const Unpack& unpack) {
    records_.finish();
    Kokkos::parallel_for("keel::ParticleExchange::unpack", index_range(exec, received_),
                         detail::UnpackParcels<Record, Unpack>{unpack, records_.receive_buffer()});
  }

 private:
  template <class T>
  using Array = Kokkos::View<T*, typename Exec::memory_space>;
  using Route = detail::ParticleRoute;
  using Parcel = detail::Parcel;

  template <class TilesOf>
  void route(const Exec& exec, int count, const TilesOf& tiles_of, Parcel* parcels) const {
    const detail::RouteParticles<TilesOf> kernel{
        tiles_of, {reach_[0], reach_[1], reach_[2]}, routes_.data(), cursors_.data(), parcels};
    Kokkos::parallel_for("keel::ParticleExchange::route", index_range(exec, count), kernel);
  }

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

  Communicator comm_;
  NeighbourMessages<int, Exec> counts_;
  NeighbourMessages<Record, Exec> records_;
  std::vector<MessageLink> links_;
  RankCoordinates reach_;
  Array<Route> routes_;
  Array<int> cursors_;
  Kokkos::View<int*, PinnedSpace> host_cursors_;
  Array<Parcel> parcels_;
  int sent_ = 0, received_ = 0;
};

}  // namespace keel
