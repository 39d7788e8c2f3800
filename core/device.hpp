/// What the machine offers, and a check that a request fits before it is allocated.
#pragma once

#include <cstdint>
#include <filesystem>
#include <keel/core/backend.hpp>
#include <keel/core/error.hpp>
#include <string>

namespace keel {

struct Memory {
  std::int64_t total_bytes = 0;
  std::int64_t free_bytes = 0;

  /// How many values of T fit in what is free.
  template <class T>
  std::int64_t capacity() const {
    return free_bytes / std::int64_t(sizeof(T));
  }
};

/// A GPU, or the host.
struct Device {
  std::string name;
  /// The GPU's number among those that this process sees; -1 for the host.
  int id = -1;
  /// As in "9.0"; empty for the host.
  std::string compute_capability{};
  /// A GPU's multiprocessors, or the host's hardware threads that this process may use.
  int processors = 0;
  Memory memory{};
};

/// The memory that this process can use without swapping, within its control groups' limits and `ulimit -v`.
/// File caches count as free. The other ranks of a node draw on the same memory.
Memory host_memory();
Device host_device();

/// These describe the device of Kokkos' default execution space: the GPU in a CUDA build, otherwise the host.
Memory device_memory();
Device default_device();

/// Pinned memory is the host's.
template <class MemorySpace>
inline constexpr bool is_device_memory =
    !Kokkos::SpaceAccessibility<Kokkos::DefaultHostExecutionSpace, MemorySpace>::accessible;

template <class MemorySpace>
Memory memory_of() {
  return is_device_memory<MemorySpace> ? device_memory() : host_memory();
}

/// A size for people, as in "1.5 GiB".
std::string bytes_text(double bytes);

namespace detail {

void require_memory(bool on_device, double bytes, const std::string& what);

/// Reads the `proc` and `sys` folders below `root`.
Memory host_memory_below(const std::filesystem::path& root);

}  // namespace detail

/// Throws an InputError, "`what` needs 3.2 TiB of host memory, but 14.1 GiB of 15.6 GiB are free", unless `bytes` fit.
/// Work out `bytes` in double, which cannot overflow. Not collective: on several ranks, call it in `collectively`.
template <class MemorySpace>
void require_memory(double bytes, const std::string& what) {
  detail::require_memory(is_device_memory<MemorySpace>, bytes, what);
}

}  // namespace keel
