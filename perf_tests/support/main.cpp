#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <keel/core/device.hpp>
#include <keel/core/pack.hpp>
#include <keel/core/version.hpp>
#include <keel/parallel/communicator.hpp>

#include "support/timing.hpp"

namespace {

template <int sign>
void count_bytes(Kokkos::Tools::SpaceHandle space, const char* /*label*/, const void* /*data*/, std::uint64_t bytes) {
  if (std::string_view(space.name) != Kokkos::DefaultExecutionSpace::memory_space::name()) return;
  keel::perf::HeldBytes& held = keel::perf::held_bytes;
  held.now += sign * std::int64_t(bytes);
  held.peak = std::max(held.peak, held.now);
}

class SilentReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void run_benchmarks(int argc, char** argv) {
  const keel::Communicator comm(MPI_COMM_WORLD);
  // The root alone writes the results file.
  std::vector<char*> arguments(argv, argv + argc);
  if (!comm.is_root()) std::erase_if(arguments, [](std::string_view a) { return a.starts_with("--benchmark_out"); });
  int count = int(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  benchmark::AddCustomContext("keel", keel::concat(keel::backend_name(), ", Kokkos ", keel::kokkos_version(), ", ",
                                                   comm.size(), " ranks, ", keel::simd_bytes, "-byte SIMD"));
  benchmark::AddCustomContext("device", keel::default_device().name);
  // A profiler that the user has loaded keeps its own callbacks.
  if (!Kokkos::Tools::profileLibraryLoaded()) {
    Kokkos::Tools::Experimental::set_allocate_data_callback(count_bytes<1>);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(count_bytes<-1>);
  }
  SilentReporter silent;
  benchmark::RunSpecifiedBenchmarks(comm.is_root() ? nullptr : &silent);
  benchmark::Shutdown();
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  run_benchmarks(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
}
