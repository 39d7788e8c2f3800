#include <keel/parallel/global_merge.hpp>

namespace keel::detail {

void all_merge_bytes(const Communicator& comm, void* values, std::size_t count, std::size_t value_bytes,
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

}  // namespace keel::detail
