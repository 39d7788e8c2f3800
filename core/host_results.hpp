#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <keel/core/backend.hpp>
#include <span>

namespace keel {

/// Host memory into which a kernel writes its results, directly if they are few. Value is plain data without padding.
template <class Value>
class HostResults {
 public:
  HostResults() = default;

  template <class Exec>
  HostResults(const Exec& exec, const std::string& label, std::int64_t count)
      : label_(label), values_(allocate<decltype(values_)>(exec, label, count)) {
    if (is_gpu<Exec> && count * sizeof(Value) > most_direct_bytes) staged_ = allocate<Staged>(exec, label, count);
  }

  /// Calls `launch(target)`, which must have `exec` write each of the values at `target` once, and waits for them.
  template <class Exec, class Launch>
  std::span<Value> receive(const Exec& exec, const Launch& launch) const {
    const std::span values(values_.data(), values_.size());
    const bool is_watched = is_gpu<Exec> && values.size_bytes() <= most_watched_bytes;
    if (is_watched) std::memset(static_cast<void*>(values.data()), int(unwritten & 0xff), values.size_bytes());
    launch(staged_.size() > 0 ? staged_.data() : values_.data());
    if (staged_.size() > 0) Kokkos::deep_copy(exec, values_, staged_);
    if (!is_watched || !arrive_soon(values)) fence(exec, label_);
    return values;
  }

  /// Copies of the values at `source` as the kernels on `exec` leave them. A kernel brings them sooner than a copy.
  template <class Exec>
  std::span<Value> fetch(const Exec& exec, const Value* source) const {
    return receive(exec, [&](Value* target) {
      Kokkos::parallel_for(label_, index_range(exec, values_.size()), Copy{source, target});
    });
  }

  struct Copy {
    const Value* source;
    Value* target;

    KOKKOS_FUNCTION void operator()(std::int64_t k) const { target[k] = source[k]; }
  };

 private:
  using Staged = Kokkos::View<Value*, Kokkos::DefaultExecutionSpace::memory_space>;

  /// A GPU thread's small writes each cross the bus on their own, so many results are better sent in one copy.
  static constexpr std::size_t most_watched_bytes = 8192, most_direct_bytes = 65536;
  static constexpr std::uint32_t unwritten = 0xa5a5a5a5;

  /// Results reach the host some microseconds before the news that their kernel has ended. A slow or failed kernel,
  /// or a result that happens to read `unwritten`, is left to the fence.
  static bool arrive_soon(std::span<Value> values) {
    static_assert(sizeof(Value) % sizeof(unwritten) == 0);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    const auto* words = reinterpret_cast<const volatile std::uint32_t*>(values.data());
    for (std::size_t k = 0; k < values.size_bytes() / sizeof(unwritten); ++k) {
      while (words[k] == unwritten) {
        if (std::chrono::steady_clock::now() > deadline) return false;
      }
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    return true;
  }

  std::string label_;
  Kokkos::View<Value*, PinnedSpace> values_;
  Staged staged_;
};

}  // namespace keel
