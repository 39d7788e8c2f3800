/// Helpers for tests that run on several ranks.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <keel/parallel/communicator.hpp>

namespace keel::testing {

inline int world_size() { return Communicator(MPI_COMM_WORLD).size(); }

/// Calls `work(MPI_Comm)` on the first `count` ranks of the world, with a communicator of those alone.
template <class Work>
void on_first_ranks(int count, Work&& work) {
  const Communicator world(MPI_COMM_WORLD);
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(world.mpi(), world.rank() < count ? 0 : MPI_UNDEFINED, world.rank(), &part);
  if (part == MPI_COMM_NULL) return;
  work(part);
  MPI_Comm_free(&part);
}

/// A new folder that all ranks share, removed with this object. Collective.
class ScratchFolder {
 public:
  explicit ScratchFolder(MPI_Comm comm = MPI_COMM_WORLD) : comm_(comm) {
    comm_.on_root([&] {
      if (!mkdtemp(path_.data())) throw Error("cannot make ", path_);
    });
    comm_.broadcast(path_);
  }
  ~ScratchFolder() {
    MPI_Barrier(comm_.mpi());
    std::error_code ignored;
    if (comm_.is_root()) std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return std::filesystem::path(path_) / name; }

 private:
  Communicator comm_;
  std::string path_ = std::filesystem::temp_directory_path() / "keel-test-XXXXXX";
};

}  // namespace keel::testing
