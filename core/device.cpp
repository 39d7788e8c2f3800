#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iomanip>
#include <keel/core/device.hpp>
#include <optional>
#include <thread>

namespace keel {
namespace {

/// What follows `key` and its separator on the first line of `file` that starts with it.
std::string text_after(const std::filesystem::path& file, const std::string& key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return "";
}

std::optional<std::int64_t> number_after(const std::filesystem::path& file, const std::string& key = "") {
  std::int64_t number = 0;
  if (std::istringstream(text_after(file, key)) >> number) return number;
  return std::nullopt;
}

void apply_limit(Memory& memory, std::int64_t limit, std::int64_t used) {
  memory.total_bytes = std::min(memory.total_bytes, limit);
  memory.free_bytes = std::clamp<std::int64_t>(limit - used, 0, memory.free_bytes);
}

struct ControlGroupFiles {
  const char *mount, *limit, *used, *stat_prefix;
};

/// A batch system often puts the limit on an ancestor of the process's own group.
void apply_group_limits(Memory& memory, const std::filesystem::path& root, const ControlGroupFiles& files,
                        const std::filesystem::path& group) {
  std::filesystem::path folder = root / files.mount;
  for (const std::filesystem::path& part : group) {
    folder /= part.relative_path();
    const auto limit = number_after(folder / files.limit);
    if (!limit || *limit > std::int64_t{1} << 62) continue;
    std::int64_t used = number_after(folder / files.used).value_or(0);
    for (const char* cache : {"active_file ", "inactive_file "}) {
      used -= number_after(folder / "memory.stat", concat(files.stat_prefix, cache)).value_or(0);
    }
    apply_limit(memory, *limit, used);
  }
}

}  // namespace

Memory detail::host_memory_below(const std::filesystem::path& root) {
  constexpr std::int64_t unknown_kib = std::int64_t{1} << 37;
  Memory memory{1024 * number_after(root / "proc/meminfo", "MemTotal").value_or(unknown_kib),
                1024 * number_after(root / "proc/meminfo", "MemAvailable").value_or(unknown_kib)};
  constexpr ControlGroupFiles version_1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                        "total_"};
  constexpr ControlGroupFiles version_2{"sys/fs/cgroup", "memory.max", "memory.current", ""};
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (controllers.empty()) apply_group_limits(memory, root, version_2, group);
    if (controllers.find("memory") != std::string::npos) apply_group_limits(memory, root, version_1, group);
  }
  return memory;
}

Memory host_memory() {
  Memory memory = detail::host_memory_below("/");
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    apply_limit(memory, std::int64_t(address_space.rlim_cur),
                1024 * number_after("/proc/self/status", "VmSize").value_or(0));
  }
  return memory;
}

Device host_device() {
  const std::string model = text_after("/proc/cpuinfo", "model name");
  cpu_set_t allowed;
  const bool has_mask = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
  return {.name = model.empty() ? "host" : model,
          .processors = has_mask ? CPU_COUNT(&allowed) : int(std::thread::hardware_concurrency()),
          .memory = host_memory()};
}

#ifdef KOKKOS_ENABLE_CUDA
Memory device_memory() {
  std::size_t free = 0, total = 0;
  cudaError_t status = cudaSetDevice(Kokkos::Cuda().cuda_device());
  if (status == cudaSuccess) status = cudaMemGetInfo(&free, &total);
  if (status != cudaSuccess) throw Error("cannot query the GPU's memory: ", cudaGetErrorString(status));
  return {std::int64_t(total), std::int64_t(free)};
}

Device default_device() {
  const Kokkos::Cuda exec;
  const cudaDeviceProp& gpu = exec.cuda_device_prop();
  return {gpu.name, exec.cuda_device(), concat(gpu.major, '.', gpu.minor), gpu.multiProcessorCount, device_memory()};
}
#else
Memory device_memory() { return host_memory(); }

Device default_device() { return host_device(); }
#endif

std::string bytes_text(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return concat(std::setprecision(bytes < 100 ? 3 : 4), bytes, ' ', units[unit]);
}

void detail::require_memory(bool on_device, double bytes, const std::string& what) {
  // Asking takes longer than a small problem does.
  constexpr double always_fits = 1 << 22;
  if (bytes <= always_fits) return;
  const Memory memory = on_device ? device_memory() : host_memory();
  if (bytes <= double(memory.free_bytes)) return;
  throw InputError(what, " needs ", bytes_text(bytes), " of ", on_device ? "GPU" : "host", " memory, but ",
                   bytes_text(double(memory.free_bytes)), " of ", bytes_text(double(memory.total_bytes)), " are free");
}

}  // namespace keel
