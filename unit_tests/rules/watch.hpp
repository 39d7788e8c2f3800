/// Holds calls to the library's rules, through Kokkos Tools callbacks.
///
/// Kokkos 3.4 reports no fences, and only GPU instances can be told apart. So labels and allocations are checked in
/// every build, global fences from Kokkos 4 on, and the instance in a CUDA build.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <keel/core/backend.hpp>
#include <keel/parallel/communicator.hpp>
#include <set>
#include <string>

namespace keel::rules {

using Exec = Kokkos::DefaultExecutionSpace;

/// Everywhere, labels start with "keel::", and kernels and fences are on the caller's instance.
enum class Phase {
  set_up,
  /// Also allocates nothing, and launches at least one kernel.
  step,
  /// A step that does not even wait for the caller's instance.
  step_without_waiting
};

/// Notes the rules that are broken while it lives.
class Watch {
 public:
  Watch(const Exec& exec, Phase phase);
  /// Fails the test for each, unless `take_breaches` has taken them.
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  std::set<std::string> take_breaches();

 private:
  static void on_kernel(const char* label, std::uint32_t instance, std::uint64_t* handle);
  static void on_fence(const char* label, std::uint32_t instance, std::uint64_t* handle);
  static void on_allocation(Kokkos::Tools::SpaceHandle space, const char* label, const void* data, std::uint64_t bytes);

  /// The callbacks take no argument of ours.
  static inline Watch* current_ = nullptr;

  std::uint32_t instance_;
  Phase phase_;
  bool needs_kernel_;
  std::set<std::string> breaches_;
};

template <class Work>
auto watched(const Exec& exec, Phase phase, const Work& work) {
  const Watch watch(exec, phase);
  return work();
}

/// Runs `work` as an application might: on an instance that is not the default, and on all ranks but the last.
/// A part that turned to MPI_COMM_WORLD would wait for that rank in vain.
void embedded(const std::function<void(const Exec& exec, const Communicator& comm)>& work);

}  // namespace keel::rules
