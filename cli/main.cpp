#include <hdf5.h>
#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <keel/core/backend.hpp>
#include <thread>

#include "command.hpp"

namespace keel::cli {
namespace {

/// Without a launcher, Open MPI would start a daemon and probe for networks, which takes longer than most commands.
void start_mpi(int& argc, char**& argv) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (!is_set("PMIX_RANK") && !is_set("PMI_RANK") && !is_set("OMPI_COMM_WORLD_SIZE")) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Isolated runs would all share one session folder, and remove it under each other.
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
}

/// Hands Kokkos its own options alone, since it would answer --help, and returns the rest.
Arguments start_kokkos(const Communicator& comm, int argc, char** argv) {
  Arguments ours, theirs{argv[0]};
  if constexpr (is_gpu<Kokkos::DefaultExecutionSpace>) {
    const int gpus = visible_gpu_count();
    comm.collectively([&] {
      if (gpus == 0) throw InputError("this build of keel needs an NVIDIA GPU, and rank ", comm.rank(), " sees none");
    });
    const int gpu = gpu_for_rank(comm, gpus);
    if (!std::getenv("KOKKOS_DEVICE_ID")) theirs.push_back(concat("--kokkos-device-id=", gpu));
  }
  theirs.emplace_back("--kokkos-disable-warnings");
  for (int k = 1; k < argc; ++k)
    (std::string_view(argv[k]).starts_with("--kokkos-") ? theirs : ours).emplace_back(argv[k]);
  std::vector<char*> pointers(theirs.size() + 1, nullptr);
  for (std::size_t k = 0; k < theirs.size(); ++k) pointers[k] = theirs[k].data();
  int count = int(theirs.size());
  Kokkos::initialize(count, pointers.data());
  return ours;
}

/// Whether every rank gets here within a few seconds, as they do after an error that Keel threw on all of them.
bool all_ranks_arrive(const Communicator& comm) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm.mpi(), &barrier);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  int done = 0;
  while (MPI_Test(&barrier, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
    if (std::chrono::steady_clock::now() > deadline) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return done != 0;
}

int run_program(int argc, char** argv) {
  const Communicator comm(MPI_COMM_WORLD), failures(MPI_COMM_WORLD);
  try {
    const Outcome outcome = run_command(comm, start_kokkos(comm, argc, argv));
    comm.on_root([&] {
      if (std::fputs(outcome.text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
        throw Error("cannot write to standard output");
      }
    });
    return 0;
  } catch (const std::exception& error) {
    const int status = dynamic_cast<const InputError*>(&error) ? 2 : 1;
    const bool together = all_ranks_arrive(failures);
    if (!together || comm.is_root()) std::fprintf(stderr, "keel: %s\n", error.what());
    if (!together) MPI_Abort(MPI_COMM_WORLD, status);
    return status;
  }
}

}  // namespace
}  // namespace keel::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  // HDF5's exit handler crashes on a file that could not be closed, as on a full disk.
  H5dont_atexit();
  keel::cli::start_mpi(argc, argv);
  const int status = keel::cli::run_program(argc, argv);
  if (Kokkos::is_initialized()) Kokkos::finalize();
  MPI_Finalize();
  return status;
}
