// Very long runs and very large Views.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <keel/parallel/global_statistics.hpp>
#include <keel/parallel/halo_exchange.hpp>

#include "support/ranks.hpp"

namespace keel {
namespace {

/// A periodic field of ones, whose ghost cells are zero until they are exchanged.
struct PeriodicOnes {
  PeriodicOnes(std::int64_t rows, std::int64_t columns)
      : grid(MPI_COMM_WORLD, {rows, columns}, {.periodic = {true, true}}),
        field("field", grid.tile().extent(0) + 2, grid.tile().extent(1) + 2),
        halo(exec, grid, {.widths = 1}, field) {
    const auto own = [&](int axis) { return std::pair<std::int64_t, std::int64_t>(1, grid.tile().extent(axis) + 1); };
    Kokkos::deep_copy(exec, Kokkos::subview(field, own(0), own(1)), 1);
  }

  Summary with_ghosts() const { return field_statistics(exec, field)[0].summary(); }

  Kokkos::DefaultExecutionSpace exec;
  Decomposition grid;
  Kokkos::View<float**> field;
  HaloExchange<float> halo;
};

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST(Scale, AHundredThousandExchangesTakeNoMoreMemory) {
  if (testing::world_size() > 2) GTEST_SKIP() << "this is slow on more ranks than cores";
  if (std::getenv("ASAN_OPTIONS")) GTEST_SKIP() << "AddressSanitizer holds back what MPI frees";
  PeriodicOnes ones(16, 16);
  const auto exchange = [&](int times) {
    for (int k = 0; k < times; ++k) ones.halo.exchange(ones.exec, ones.field);
    ones.exec.fence();
  };
  exchange(2000);
  static int allocations = 0;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t) { ++allocations; });
  const long before = peak_kilobytes();
  exchange(100'000);
  Kokkos::Tools::Experimental::set_callbacks({});
  EXPECT_LT(peak_kilobytes() - before, 400) << "four bytes an exchange";
  EXPECT_EQ(allocations, 0);
  EXPECT_EQ(ones.with_ghosts().min, 1);
}

TEST(Scale, HaloAndStatisticsOfAViewWithMoreThanTwoBillionEntries) {
  if (!is_gpu<Kokkos::DefaultExecutionSpace> || testing::world_size() > 1 || device_memory().free_bytes < 2e10) {
    GTEST_SKIP() << "this needs one rank and a GPU with 20 GB free";
  }
  constexpr std::int64_t rows = 65'521, columns = 66'003;
  PeriodicOnes ones(rows, columns);
  EXPECT_EQ(ones.with_ghosts().sum, rows * columns);
  ones.halo.exchange(ones.exec, ones.field);
  EXPECT_EQ(ones.with_ghosts().sum, (rows + 2) * (columns + 2));
}

}  // namespace
}  // namespace keel
