#include <algorithm>
#include <keel/parallel/communicator.hpp>
#include <limits>
#include <new>

namespace keel {

void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(call, " failed: ", text.substr(0, length));
}

int mpi_count(std::size_t count) {
  constexpr int limit = std::numeric_limits<int>::max();
  if (count > std::size_t(limit)) throw InputError("a message of ", count, " items is above MPI's limit of ", limit);
  return int(count);
}

namespace {

void free_communicator(MPI_Comm* comm) {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (!finalized) MPI_Comm_free(comm);
  delete comm;
}

}  // namespace

Communicator::Communicator(MPI_Comm comm) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (!initialized) throw InputError("keel::Communicator: call MPI_Init first");
  if (comm == MPI_COMM_NULL) throw InputError("keel::Communicator: the communicator is MPI_COMM_NULL");
  MPI_Comm duplicate = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(comm, &duplicate), "MPI_Comm_dup");
  comm_ = {new MPI_Comm(duplicate), free_communicator};
  check_mpi(MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check_mpi(MPI_Comm_rank(duplicate, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(duplicate, &size_), "MPI_Comm_size");
}

Communicator Communicator::node() const {
  MPI_Comm shared = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(mpi(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &shared), "MPI_Comm_split_type");
  Communicator result(shared);
  check_mpi(MPI_Comm_free(&shared), "MPI_Comm_free");
  return result;
}

void Communicator::barrier() const { check_mpi(MPI_Barrier(mpi()), "MPI_Barrier"); }

void Communicator::require_agreement(const std::string& caller, const std::string& settings) const {
  std::string roots = settings;
  broadcast(roots);
  collectively([&] {
    if (settings != roots)
      throw InputError(caller, "rank ", rank_, " asks for (", settings, "), rank 0 for (", roots, ")");
  });
}

void Communicator::broadcast_bytes(std::span<std::byte> bytes, int root) const {
  constexpr std::size_t piece = std::size_t{1} << 30;
  for (std::size_t done = 0; done < bytes.size(); done += piece) {
    check_mpi(MPI_Bcast(&bytes[done], int(std::min(piece, bytes.size() - done)), MPI_BYTE, root, mpi()), "MPI_Bcast");
  }
}

void Communicator::share_failure(const std::exception_ptr& failure) const {
  int first_failing = failure ? rank_ : size_;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first_failing, 1, MPI_INT, MPI_MIN, mpi()), "MPI_Allreduce");
  if (first_failing == size_) return;

  std::string message;
  bool is_input_error = false;
  if (rank_ == first_failing) {
    try {
      std::rethrow_exception(failure);
    } catch (const std::bad_alloc&) {
      message = concat("rank ", rank_, " ran out of host memory");
    } catch (const std::exception& error) {
      message = error.what();
      is_input_error = dynamic_cast<const InputError*>(&error) != nullptr;
    } catch (...) {
      message = concat("an unknown exception on rank ", rank_);
    }
  }
  broadcast(message, first_failing);
  broadcast(is_input_error, first_failing);
  if (is_input_error) throw InputError(message);
  throw Error(message);
}

int gpu_for_rank(const Communicator& comm, int gpu_count) { return comm.node().rank() % std::max(gpu_count, 1); }

}  // namespace keel
