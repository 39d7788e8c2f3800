/// Minimum, maximum and sum of host numbers over the ranks. All are collective and give every rank the result.
/// A floating-point sum of one partial sum for each rank depends on the rank count; Keel's reductions over Views do
/// not.
#pragma once

#include <keel/parallel/communicator.hpp>

namespace keel {

/// Reduces each of `values` in place, with MPI_MIN, MPI_MAX, MPI_SUM or another of MPI's operations.
template <class T, std::size_t N>
void all_reduce(const Communicator& comm, std::span<T, N> values, MPI_Op op) {
  if (comm.size() == 1) return;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), mpi_count(values.size()), mpi_type<T>(), op, comm.mpi()),
            "MPI_Allreduce");
}

template <class T>
T global_reduce(const Communicator& comm, T value, MPI_Op op) {
  all_reduce(comm, std::span(&value, 1), op);
  return value;
}

template <class T>
T global_min(const Communicator& comm, T value) {
  return global_reduce(comm, value, MPI_MIN);
}

template <class T>
T global_max(const Communicator& comm, T value) {
  return global_reduce(comm, value, MPI_MAX);
}

template <class T>
T global_sum(const Communicator& comm, T value) {
  return global_reduce(comm, value, MPI_SUM);
}

/// A reduction in flight. It cannot move, because MPI holds its address; the destructor waits.
template <class T>
class [[nodiscard]] PendingReduction {
 public:
  PendingReduction(const Communicator& comm, T value, MPI_Op op) : value_(value) {
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &value_, 1, mpi_type<T>(), op, comm.mpi(), &request_), "MPI_Iallreduce");
  }
  ~PendingReduction() { MPI_Wait(&request_, MPI_STATUS_IGNORE); }
  PendingReduction(const PendingReduction&) = delete;
  PendingReduction& operator=(const PendingReduction&) = delete;

  /// Whether `wait` would return at once.
  bool is_ready() {
    int done = 0;
    check_mpi(MPI_Test(&request_, &done, MPI_STATUS_IGNORE), "MPI_Test");
    return done != 0;
  }

  T wait() {
    check_mpi(MPI_Wait(&request_, MPI_STATUS_IGNORE), "MPI_Wait");
    return value_;
  }

 private:
  T value_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

template <class T>
PendingReduction<T> start_global_min(const Communicator& comm, T value) {
  return {comm, value, MPI_MIN};
}

template <class T>
PendingReduction<T> start_global_max(const Communicator& comm, T value) {
  return {comm, value, MPI_MAX};
}

template <class T>
PendingReduction<T> start_global_sum(const Communicator& comm, T value) {
  return {comm, value, MPI_SUM};
}

}  // namespace keel
