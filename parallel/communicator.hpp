#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <keel/core/error.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace keel {

/// Throws an Error with MPI's own words unless `status` is MPI_SUCCESS.
void check_mpi(int status, const char* call);

/// `count` as the int that MPI takes; throws if it does not fit.
int mpi_count(std::size_t count);

template <class T>
MPI_Datatype mpi_type() {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8), "keel: a 4- or 8-byte number is needed");
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 4 ? MPI_INT32_T : MPI_INT64_T;
  } else {
    return sizeof(T) == 4 ? MPI_UINT32_T : MPI_UINT64_T;
  }
}

/// Keel's own duplicate of the caller's communicator, so that no message of Keel's meets one of the caller's.
/// Copies share the duplicate. Every call but the accessors is collective.
class Communicator {
 public:
  explicit Communicator(MPI_Comm comm);

  MPI_Comm mpi() const { return *comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  /// The ranks that share this rank's node.
  Communicator node() const;

  void barrier() const;

  /// Runs `work` on every rank and returns its result. If it throws on any rank, this throws on all of them, with the
  /// message of the lowest failing rank. `work` must not leave another rank waiting for a message when it throws.
  template <class Work>
  auto collectively(Work&& work) const {
    if constexpr (std::is_void_v<decltype(work())>) {
      share_failure(failure_of(work));
    } else {
      std::optional<decltype(work())> result;
      std::exception_ptr failure;
      try {
        result.emplace(work());
      } catch (...) {
        failure = std::current_exception();
      }
      share_failure(failure);
      return std::move(*result);
    }
  }

  /// Runs `work` on the root alone; an exception there is thrown on every rank.
  template <class Work>
  void on_root(Work&& work) const {
    share_failure(is_root() ? failure_of(work) : nullptr);
  }

  /// Throws on every rank unless all pass the same `settings`. `caller` leads the message.
  void require_agreement(const std::string& caller, const std::string& settings) const;

  /// Gives every rank the root's value: plain data, or a std::vector or std::string of it.
  template <class T>
  void broadcast(T& value, int root = 0) const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      broadcast_bytes(std::as_writable_bytes(std::span(&value, 1)), root);
    } else {
      static_assert(std::is_trivially_copyable_v<typename T::value_type>);
      std::size_t count = value.size();
      broadcast(count, root);
      value.resize(count);
      broadcast_bytes(std::as_writable_bytes(std::span(value)), root);
    }
  }

  /// Each rank's value, in rank order, on every rank.
  template <class T>
  std::vector<T> all_gather(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(size_);
    check_mpi(MPI_Allgather(&value, sizeof(T), MPI_BYTE, values.data(), sizeof(T), MPI_BYTE, mpi()), "MPI_Allgather");
    return values;
  }

 private:
  template <class Work>
  static std::exception_ptr failure_of(Work& work) {
    try {
      work();
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  void broadcast_bytes(std::span<std::byte> bytes, int root) const;
  void share_failure(const std::exception_ptr& failure) const;

  std::shared_ptr<MPI_Comm> comm_;
  int rank_ = 0;
  int size_ = 1;
};

/// The GPU for this rank: the ranks of a node take its `gpu_count` GPUs in turn. Collective. Call it before
/// Kokkos::initialize with `visible_gpu_count()`, and pass the result as the device id.
int gpu_for_rank(const Communicator& comm, int gpu_count);

}  // namespace keel
