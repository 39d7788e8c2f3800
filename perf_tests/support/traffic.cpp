#include "support/traffic.hpp"

using keel::perf::traffic;

namespace {

template <class Wait>
int timed(const Wait& wait) {
  const double start = MPI_Wtime();
  const int status = wait();
  traffic.waiting_seconds += MPI_Wtime() - start;
  return status;
}

int heard_rank(int rank) { return traffic.is_muted ? MPI_PROC_NULL : rank; }
MPI_Comm heard_ranks(MPI_Comm comm) { return traffic.is_muted ? MPI_COMM_SELF : comm; }

}  // namespace

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
  int size = 0;
  MPI_Type_size(type, &size);
  traffic.messages += 1;
  traffic.sent_bytes += double(size) * count;
  return PMPI_Isend(data, count, type, heard_rank(to), tag, comm, request);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request) {
  return PMPI_Irecv(data, count, type, heard_rank(from), tag, comm, request);
}

int MPI_Allreduce(const void* own, void* all, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  traffic.reductions += 1;
  return timed([&] { return PMPI_Allreduce(own, all, count, type, op, heard_ranks(comm)); });
}

int MPI_Iallreduce(const void* own, void* all, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request* request) {
  traffic.reductions += 1;
  return PMPI_Iallreduce(own, all, count, type, op, heard_ranks(comm), request);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return timed([&] { return PMPI_Wait(request, status); });
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  return timed([&] { return PMPI_Waitall(count, requests, statuses); });
}
