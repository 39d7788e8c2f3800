#include <cstdlib>
#include <keel/parallel/global_reduce.hpp>
#include <keel/parallel/staging.hpp>

#include "support/expect.hpp"

namespace keel {
namespace {

using testing::throws_with;

TEST(Communicator, AFailureOnOneRankIsThrownOnAll) {
  const Communicator comm(MPI_COMM_WORLD);
  const auto fail_on_last = [&] {
    if (comm.rank() == comm.size() - 1) throw InputError("bad value ", 42);
    return 1;
  };
  EXPECT_TRUE(throws_with("bad value 42", [&] { comm.collectively(fail_on_last); }));
  EXPECT_TRUE(throws_with<Error>("out of host memory", [&] { comm.on_root([] { throw std::bad_alloc(); }); }));
  EXPECT_EQ(comm.collectively([&] { return comm.rank(); }), comm.rank());
}

TEST(Communicator, ReducesBlockingAndNot) {
  const Communicator comm(MPI_COMM_WORLD);
  const int last = comm.size() - 1;
  auto least = start_global_min(comm, 2.5F + float(comm.rank()));
  auto most = start_global_max(comm, std::int64_t{1} << (40 + comm.rank()));
  auto sum = start_global_sum(comm, double(comm.rank()));
  EXPECT_EQ(global_min(comm, -comm.rank()), -last);
  EXPECT_EQ(global_max(comm, 0.5 * comm.rank()), 0.5 * last);
  EXPECT_EQ(global_sum(comm, std::size_t{3}), 3U * comm.size());
  EXPECT_EQ(sum.wait(), last * (last + 1) / 2);
  EXPECT_TRUE(sum.is_ready());
  EXPECT_EQ(most.wait(), std::int64_t{1} << (40 + last));
  EXPECT_EQ(least.wait(), 2.5F);
}

TEST(Communicator, RanksOfANodeTakeItsGpusInTurn) {
  const Communicator comm(MPI_COMM_WORLD);
  EXPECT_EQ(gpu_for_rank(comm, 4), comm.node().rank() % 4);
  EXPECT_EQ(gpu_for_rank(comm, 0), 0);
}

TEST(Staging, DeviceBuffersOnlyWhenKnownToWorkOrAskedFor) {
  const char* before = std::getenv("KEEL_STAGING");
  const std::string restored = before ? before : "";
  setenv("KEEL_STAGING", "", 1);
  EXPECT_EQ(resolve_staging(Staging::automatic) == Staging::device, mpi_is_cuda_aware());
  setenv("KEEL_STAGING", "device", 1);
  EXPECT_EQ(resolve_staging(Staging::automatic), Staging::device);
  EXPECT_EQ(resolve_staging(Staging::host), Staging::host);
  setenv("KEEL_STAGING", "gpu", 1);
  EXPECT_TRUE(throws_with("host or device", [] { resolve_staging(Staging::automatic); }));
  setenv("KEEL_STAGING", restored.c_str(), 1);
}

}  // namespace
}  // namespace keel
