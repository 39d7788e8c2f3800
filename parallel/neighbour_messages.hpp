#pragma once

#include <keel/core/backend.hpp>
#include <keel/parallel/communicator.hpp>
#include <keel/parallel/staging.hpp>
#include <vector>

namespace keel {

/// How many values go to one other rank, and how many come from it.
struct MessageLink {
  int rank = 0;
  std::size_t send_count = 0;
  std::size_t receive_count = 0;
};

/// `reverse` sends the receive buffer back into the neighbours' send buffers.
enum class Flow { forward, reverse };

/// One message to and from each neighbouring rank, in lasting buffers that kernels on `Exec` fill and read directly.
/// Each buffer holds the links' values back to back, in the order of the links.
template <class T, class Exec = Kokkos::DefaultExecutionSpace>
class NeighbourMessages {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// Collective. Duplicates `comm`, so that several objects can have messages in flight at once.
  explicit NeighbourMessages(const Communicator& comm, Staging staging = Staging::automatic)
      : comm_(comm.mpi()),
        is_staged_(is_gpu<Exec> && comm_.collectively([&] { return resolve_staging(staging); }) == Staging::host) {}

  NeighbourMessages(NeighbourMessages&&) noexcept = default;
  NeighbourMessages& operator=(NeighbourMessages&&) = delete;

  /// MPI must not write to a buffer that has been freed.
  ~NeighbourMessages() {
    if (!requests_.empty()) MPI_Waitall(int(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }

  /// Not collective, but the two ends of each link must agree. A buffer is replaced only when it is too small.
  void set_links(const Exec& exec, const std::vector<MessageLink>& links) {
    require_idle();
    links_ = links;
    requests_.reserve(2 * links.size());
    std::size_t sent = 0, received = 0;
    for (const MessageLink& link : links) {
      mpi_count(sizeof(T) * std::max(link.send_count, link.receive_count));
      sent += link.send_count;
      received += link.receive_count;
    }
    reserve(exec, send_, sent);
    reserve(exec, receive_, received);
  }

  const std::vector<MessageLink>& links() const { return links_; }
  T* send_buffer() const { return send_.data; }
  T* receive_buffer() const { return receive_.data; }

  /// Whether the buffers of a GPU are in pinned host memory.
  bool is_staged() const { return is_staged_; }

  /// Waits for `exec`, whose kernels fill and read the buffers, and posts the messages. Without links it does nothing.
  void start(const Exec& exec, Flow flow = Flow::forward) {
    require_idle();
    if (links_.empty()) return;
    fence(exec, "keel::NeighbourMessages::packed");
    if (flow == Flow::forward) {
      post(MPI_Irecv, receive_.data, &MessageLink::receive_count);
      post(MPI_Isend, send_.data, &MessageLink::send_count);
    } else {
      post(MPI_Irecv, send_.data, &MessageLink::send_count);
      post(MPI_Isend, receive_.data, &MessageLink::receive_count);
    }
  }

  /// Waits until the messages have left and arrived.
  void finish() {
    if (requests_.empty()) return;
    const int status = MPI_Waitall(int(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
    check_mpi(status, "MPI_Waitall");
  }

 private:
  struct Buffer {
    Kokkos::View<T*, typename Exec::memory_space> direct;
    Kokkos::View<T*, PinnedSpace> pinned;
    T* data = nullptr;
    std::size_t capacity = 0;
  };

  void require_idle() const {
    if (!requests_.empty()) throw InputError("keel::NeighbourMessages: finish the messages in flight first");
  }

  void reserve(const Exec& exec, Buffer& buffer, std::size_t count) const {
    if (count <= buffer.capacity) return;
    constexpr const char* label = "keel::NeighbourMessages::buffer";
    // A buffer that has grown once will grow again.
    const std::size_t capacity = buffer.capacity == 0 ? count : count + count / 4;
    fence(exec, label);
    if (is_staged_) {
      buffer.pinned = allocate<decltype(buffer.pinned)>(exec, label, capacity);
    } else {
      buffer.direct = allocate<decltype(buffer.direct)>(exec, label, capacity);
    }
    buffer.data = is_staged_ ? buffer.pinned.data() : buffer.direct.data();
    buffer.capacity = capacity;
  }

  template <class MpiCall>
  void post(MpiCall call, T* data, std::size_t MessageLink::* count) {
    constexpr int tag = 1;
    for (const MessageLink& link : links_) {
      if (link.*count == 0) continue;
      requests_.push_back(MPI_REQUEST_NULL);
      check_mpi(call(data, int(sizeof(T) * (link.*count)), MPI_BYTE, link.rank, tag, comm_.mpi(), &requests_.back()),
                "posting a message");
      data += link.*count;
    }
  }

  Communicator comm_;
  bool is_staged_;
  std::vector<MessageLink> links_;
  Buffer send_, receive_;
  std::vector<MPI_Request> requests_;
};

}  // namespace keel
