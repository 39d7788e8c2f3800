#include <keel/parallel/global_merge.hpp>
#include <keel/parallel/global_reduce.hpp>

namespace keel {

void require_same_on_all_ranks(const Communicator& comm, std::int64_t count, const std::string& what) {
  std::int64_t extremes[] = {-count, count};
  all_reduce(comm, std::span(extremes), MPI_MAX);
  if (-extremes[0] != extremes[1])
    throw InputError(what, " is ", -extremes[0], " on one rank and ", extremes[1], " on another");
}

void detail::all_merge_bytes(const Communicator& comm, void* values, std::size_t count, std::size_t value_bytes,
                             MPI_User_function* merge) {
  const int length = mpi_count(count);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op operation = MPI_OP_NULL;
  check_mpi(MPI_Type_contiguous(mpi_count(value_bytes), MPI_BYTE, &type), "MPI_Type_contiguous");
  check_mpi(MPI_Type_commit(&type), "MPI_Type_commit");
  check_mpi(MPI_Op_create(merge, /*commute=*/1, &operation), "MPI_Op_create");
  const int status = MPI_Allreduce(MPI_IN_PLACE, values, length, type, operation, comm.mpi());
  MPI_Op_free(&operation);
  MPI_Type_free(&type);
  check_mpi(status, "MPI_Allreduce");
}

}  // namespace keel
