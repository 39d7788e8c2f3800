#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <keel/core/device.hpp>

#include "support/expect.hpp"

namespace keel {
namespace {

/// A made-up /proc and /sys for a node with 8 of 16 GiB free.
class HostMemory : public ::testing::Test {
 protected:
  void SetUp() override { put("proc/meminfo", "MemTotal:  16777216 kB\nMemFree: 1 kB\nMemAvailable:  8388608 kB\n"); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void put(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << text;
  }

  std::pair<double, double> total_and_free() const {
    const Memory memory = detail::host_memory_below(root_);
    return {memory.total_bytes, memory.free_bytes};
  }

 private:
  std::filesystem::path root_ = std::filesystem::temp_directory_path() / concat("keel-memory-", getpid());
};

TEST_F(HostMemory, IsTheNodesWithoutALimit) {
  put("proc/self/cgroup", "0::/\n");
  put("sys/fs/cgroup/memory.max", "max\n");
  EXPECT_EQ(total_and_free(), std::pair(0x1p34, 0x1p33));
}

TEST_F(HostMemory, HeedsAnAncestorGroupAndCountsCachesAsFree) {
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "1000\n");
  put("sys/fs/cgroup/job/memory.current", "900\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 600\ninactive_file 200\nactive_file 100\n");
  EXPECT_EQ(total_and_free(), std::pair(1000.0, 400.0));
}

TEST_F(HostMemory, HeedsAContainersVersionOneGroup) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "300\n");
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 50\n");
  EXPECT_EQ(total_and_free(), std::pair(1000.0, 750.0));
}

TEST(Device, DescribesTheDefaultExecutionSpace) {
  const Device device = default_device();
  constexpr bool gpu = is_gpu<Kokkos::DefaultExecutionSpace>;
  EXPECT_FALSE(device.name.empty());
  EXPECT_EQ(device.id >= 0, gpu);
  EXPECT_EQ(device.compute_capability.empty(), !gpu);
  EXPECT_GT(device.processors, 0);
  EXPECT_GT(device.memory.free_bytes, 0);
  EXPECT_LE(device.memory.free_bytes, device.memory.total_bytes);
  EXPECT_EQ(device.memory.capacity<double>(), device.memory.free_bytes / 8);
}

TEST(Device, RefusesWhatCannotFitWithBothSizes) {
  using Space = Kokkos::DefaultExecutionSpace::memory_space;
  EXPECT_NO_THROW(require_memory<Space>(1e7, "a small grid"));
  const auto huge = [] { require_memory<Space>(0x1.8p50, "the grid"); };
  EXPECT_TRUE(testing::throws_with("the grid needs 1.5 PiB of ", huge));
  EXPECT_TRUE(testing::throws_with(bytes_text(double(memory_of<Space>().total_bytes)) + " are free", huge));
  EXPECT_TRUE(testing::throws_with("of host memory", [] { require_memory<PinnedSpace>(1e300, "a buffer"); }));
}

}  // namespace
}  // namespace keel
