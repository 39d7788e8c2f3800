/// The exchange of a vector's ghost entries by index lists, for unstructured meshes.
#pragma once

#include <algorithm>
#include <keel/parallel/neighbour_messages.hpp>
#include <numeric>

namespace keel {

/// The entries that this rank shares with one other. The k-th of one rank's `owned` is the k-th of the other's
/// `ghosts`.
struct SharedEntries {
  int rank = 0;
  std::vector<int> owned{};
  std::vector<int> ghosts{};
};

/// One exchange may be in flight at a time. A start waits for `exec`, and a finish for the messages; kernels that are
/// launched in between overlap them. Nothing is allocated after construction, and sums repeat bit for bit.
template <class T, class Exec = Kokkos::DefaultExecutionSpace>
class GhostExchange {
  using Indices = Kokkos::View<const int*, typename Exec::memory_space>;

 public:
  using Values = Kokkos::View<T*, typename Exec::memory_space>;

  /// Collective. The vectors have `size` entries.
  GhostExchange(const Exec& exec, const Communicator& comm, int size, const std::vector<SharedEntries>& neighbours,
                Staging staging = Staging::automatic)
      : messages_(comm, staging), size_(size) {
    check_lists(comm, neighbours);
    std::vector<MessageLink> links;
    std::vector<int> owned, ghosts;
    for (const SharedEntries& shared : neighbours) {
      links.push_back({shared.rank, shared.owned.size(), shared.ghosts.size()});
      owned.insert(owned.end(), shared.owned.begin(), shared.owned.end());
      ghosts.insert(ghosts.end(), shared.ghosts.begin(), shared.ghosts.end());
    }
    std::vector<int> by_entry(owned.size());
    std::iota(by_entry.begin(), by_entry.end(), 0);
    std::stable_sort(by_entry.begin(), by_entry.end(), [&](int a, int b) { return owned[a] < owned[b]; });
    messages_.set_links(exec, links);
    owned_ = copy_to_device(exec, "keel::GhostExchange::owned", owned);
    ghosts_ = copy_to_device(exec, "keel::GhostExchange::ghosts", ghosts);
    by_entry_ = copy_to_device(exec, "keel::GhostExchange::by_entry", by_entry);
  }

  /// Gives each ghost its owner's value.
  void start_update(const Exec& exec, const Values& values) {
    pack(exec, values, owned_, messages_.send_buffer());
    messages_.start(exec, Flow::forward);
  }

  void finish_update(const Exec& exec, const Values& values) {
    messages_.finish();
    if (ghosts_.size() == 0) return;
    const Indices ghosts = ghosts_;
    const T* received = messages_.receive_buffer();
    Kokkos::parallel_for(
        "keel::GhostExchange::unpack", index_range(exec, ghosts.size()),
        KOKKOS_LAMBDA(std::int64_t k) { values(ghosts(k)) = received[k]; });
  }

  /// Adds each ghost's value to its owner's, in the order of the neighbours. The ghosts keep their values.
  void start_add(const Exec& exec, const Values& values) {
    pack(exec, values, ghosts_, messages_.receive_buffer());
    messages_.start(exec, Flow::reverse);
  }

  void finish_add(const Exec& exec, const Values& values) {
    messages_.finish();
    const Indices owned = owned_, by_entry = by_entry_;
    const auto count = std::int64_t(owned.size());
    if (count == 0) return;
    const T* received = messages_.send_buffer();
    Kokkos::parallel_for(
        "keel::GhostExchange::add", index_range(exec, count), KOKKOS_LAMBDA(std::int64_t k) {
          const int entry = owned(by_entry(k));
          if (k > 0 && owned(by_entry(k - 1)) == entry) return;
          for (; k < count && owned(by_entry(k)) == entry; ++k) values(entry) += received[by_entry(k)];
        });
  }

  void update(const Exec& exec, const Values& values) {
    start_update(exec, values);
    finish_update(exec, values);
  }

  void add(const Exec& exec, const Values& values) {
    start_add(exec, values);
    finish_add(exec, values);
  }

  /// Public only because nvcc asks it of a function that holds a kernel.
  void pack(const Exec& exec, const Values& values, const Indices& entries, T* buffer) const {
    if (values.extent_int(0) != size_) {
      throw InputError("keel::GhostExchange: \"", values.label(), "\" has ", values.size(), " entries, not ", size_);
    }
    if (entries.size() == 0) return;
    Kokkos::parallel_for(
        "keel::GhostExchange::pack", index_range(exec, entries.size()),
        KOKKOS_LAMBDA(std::int64_t k) { buffer[k] = values(entries(k)); });
  }

 private:
  void check_lists(const Communicator& comm, const std::vector<SharedEntries>& neighbours) const {
    std::vector<int> sent(comm.size()), expected(comm.size()), offered(comm.size());
    comm.collectively([&] {
      for (const SharedEntries& shared : neighbours) {
        if (shared.rank < 0 || shared.rank >= comm.size()) {
          throw InputError("keel::GhostExchange: there is no rank ", shared.rank);
        }
        sent[shared.rank] += int(shared.owned.size());
        expected[shared.rank] += int(shared.ghosts.size());
        for (const std::vector<int>* list : {&shared.owned, &shared.ghosts}) {
          for (const int entry : *list) {
            if (entry < 0 || entry >= size_) throw InputError("keel::GhostExchange: no entry ", entry, " in ", size_);
          }
        }
      }
    });
    check_mpi(MPI_Alltoall(sent.data(), 1, MPI_INT, offered.data(), 1, MPI_INT, comm.mpi()), "MPI_Alltoall");
    comm.collectively([&] {
      for (int rank = 0; rank < comm.size(); ++rank) {
        if (offered[rank] == expected[rank]) continue;
        throw InputError("keel::GhostExchange: rank ", comm.rank(), " has ", expected[rank], " ghosts of rank ", rank,
                         ", which lists ", offered[rank]);
      }
    });
  }

  NeighbourMessages<T, Exec> messages_;
  int size_;
  Indices owned_, ghosts_;
  /// The places in `owned_`, with those of one entry side by side.
  Indices by_entry_;
};

}  // namespace keel
