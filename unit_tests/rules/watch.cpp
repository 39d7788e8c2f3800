#include "watch.hpp"

#include "support/ranks.hpp"

namespace keel::rules {
namespace {

namespace tools = Kokkos::Tools::Experimental;

/// Kokkos and Kokkos Kernels name their own kernels, fences and memory, such as those behind `deep_copy` and `spmv`.
bool is_labelled(std::string_view label) {
  return label.starts_with("keel::") || label.starts_with("Kokkos::") || label.starts_with("KokkosSparse::");
}

/// Kokkos fences around every callback, and around every allocation and its release.
bool is_unavoidable_fence(std::string_view label, Phase phase) {
  const auto mentions = [label](const char* word) { return label.find(word) != std::string_view::npos; };
  return label.starts_with("Kokkos::Tools::") || (phase == Phase::set_up && mentions("allocate"));
}

template <class Space>
Space new_instance() {
  using namespace Kokkos::Experimental;
  if constexpr (is_gpu<Space>) {
    return partition_space(Space(), 1)[0];
  } else {
    return Space();
  }
}

}  // namespace

Watch::Watch(const Exec& exec, Phase phase)
    : instance_(tools::device_id(exec)), phase_(phase), needs_kernel_(phase != Phase::set_up) {
  current_ = this;
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_begin_parallel_scan_callback(on_kernel);
  tools::set_begin_fence_callback(on_fence);
  tools::set_allocate_data_callback(on_allocation);
}

Watch::~Watch() {
  tools::set_callbacks({});
  current_ = nullptr;
  for (const std::string& breach : take_breaches()) ADD_FAILURE() << breach;
}

std::set<std::string> Watch::take_breaches() {
  if (std::exchange(needs_kernel_, false)) breaches_.insert("a step launched no kernel");
  return std::exchange(breaches_, {});
}

void Watch::on_kernel(const char* label, std::uint32_t instance, std::uint64_t* /*handle*/) {
  Watch& watch = *current_;
  watch.needs_kernel_ = false;
  if (!is_labelled(label)) watch.breaches_.insert(concat("a kernel without a keel:: label: ", label));
  if (instance != watch.instance_) watch.breaches_.insert(concat("a kernel on another instance: ", label));
}

void Watch::on_fence(const char* label, std::uint32_t instance, std::uint64_t* /*handle*/) {
  Watch& watch = *current_;
  if (is_unavoidable_fence(label, watch.phase_)) return;
  if (instance != watch.instance_) {
    watch.breaches_.insert(concat("a fence beyond the caller's instance: ", label));
  } else if (std::string_view(label).find("Unnamed") != std::string_view::npos || !is_labelled(label)) {
    watch.breaches_.insert(concat("a fence without a keel:: label: ", label));
  } else if (watch.phase_ == Phase::step_without_waiting && is_gpu<Exec>) {
    watch.breaches_.insert(concat("a wait in a step: ", label));
  }
}

void Watch::on_allocation(Kokkos::Tools::SpaceHandle /*space*/, const char* label, const void* /*data*/,
                          std::uint64_t bytes) {
  // Kokkos asks CUDA for no bytes at each team launch.
  if (bytes == 0) return;
  Watch& watch = *current_;
  if (!is_labelled(label)) watch.breaches_.insert(concat("an allocation without a keel:: label: ", label));
  if (watch.phase_ != Phase::set_up) watch.breaches_.insert(concat("an allocation in a step: ", label));
}

void embedded(const std::function<void(const Exec& exec, const Communicator& comm)>& work) {
  testing::on_first_ranks(std::max(testing::world_size() - 1, 1),
                          [&](MPI_Comm part) { work(new_instance<Exec>(), Communicator(part)); });
}

}  // namespace keel::rules
