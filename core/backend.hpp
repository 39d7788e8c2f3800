/// What differs between Kokkos versions and back ends. Version tests belong here and nowhere else.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <vector>

/// Unrolls the next loop in full, so that the arrays it indexes stay in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define KEEL_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define KEEL_UNROLL
#else
#define KEEL_UNROLL _Pragma("GCC unroll 32")
#endif

/// Keeps nvcc from unrolling the next loop, as it does by itself even with a long body that runs once or twice.
#ifdef __CUDA_ARCH__
#define KEEL_NO_UNROLL _Pragma("unroll 1")
#else
#define KEEL_NO_UNROLL
#endif

namespace keel {

template <class Exec>
inline constexpr bool is_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// Whether the functions of Kokkos Kernels take an execution space instance.
inline constexpr bool kernels_take_instance = KOKKOS_VERSION >= 40200;

#ifdef KOKKOS_ENABLE_CUDA
/// Host memory that kernels of every execution space can read and write.
using PinnedSpace = Kokkos::CudaHostPinnedSpace;

/// The GPUs that this process can see. Works before Kokkos is initialised.
inline int visible_gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}
#else
using PinnedSpace = Kokkos::HostSpace;

inline int visible_gpu_count() { return 0; }
#endif

/// Waits for this instance alone. `reason` is a "keel::" label for profilers.
template <class Exec>
void fence(const Exec& exec, [[maybe_unused]] const std::string& reason) {
#if KOKKOS_VERSION >= 40000
  exec.fence(reason);
#else
  exec.fence();
#endif
}

/// A View whose entries are not initialised. `label` reads "keel::Object::purpose".
template <class View, class Exec, class... Extents>
View allocate(const Exec& exec, const std::string& label, Extents... extents) {
  if constexpr (std::is_same_v<typename View::memory_space, typename Exec::memory_space>) {
    return View(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), extents...);
  } else {
    return View(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), extents...);
  }
}

/// A View that is filled with zeros on `exec`.
template <class View, class Exec, class... Extents>
View allocate_zeroed(const Exec& exec, const std::string& label, Extents... extents) {
  auto view = allocate<View>(exec, label, extents...);
  Kokkos::deep_copy(exec, view, typename View::value_type{});
  return view;
}

/// A copy of a contiguous host range in the memory of `exec`. Waits, so the range may be a temporary.
template <class Exec, class Range>
auto copy_to_device(const Exec& exec, const std::string& label, const Range& values) {
  using Value = typename Range::value_type;
  auto view = allocate<Kokkos::View<Value*, typename Exec::memory_space>>(exec, label, values.size());
  Kokkos::deep_copy(exec, view, Kokkos::View<const Value*, Kokkos::HostSpace>(values.data(), values.size()));
  fence(exec, label);
  return view;
}

/// The entries of a contiguous View, in the order of its memory. Waits.
template <class Exec, class View>
auto copy_to_host(const Exec& exec, const View& view) {
  using Value = typename View::non_const_value_type;
  std::vector<Value> values(view.size());
  Kokkos::deep_copy(exec, Kokkos::View<Value*, Kokkos::HostSpace>(values.data(), values.size()),
                    Kokkos::View<const Value*, typename View::memory_space>(view.data(), view.size()));
  fence(exec, "keel::copy_to_host");
  return values;
}

/// Passes a functor of up to 4 kB as a kernel argument. Above 512 bytes Kokkos would otherwise copy it to constant
/// memory, and wait for the kernel that used that memory last.
template <class Policy>
auto lightweight(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// The indices [0, count) on `exec`, 64 bits wide.
template <class Exec>
auto index_range(const Exec& exec, std::int64_t count) {
  return lightweight(Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(exec, 0, count));
}

/// Names a stretch of host code for profilers, and ends it on every way out.
class ProfileRegion {
 public:
  explicit ProfileRegion(const std::string& label) { Kokkos::Profiling::pushRegion(label); }
  ~ProfileRegion() { Kokkos::Profiling::popRegion(); }
  ProfileRegion(const ProfileRegion&) = delete;
  ProfileRegion& operator=(const ProfileRegion&) = delete;
};

}  // namespace keel
