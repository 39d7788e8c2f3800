#pragma once

#include <keel/core/device.hpp>

namespace keel::md {

template <class T, class Exec>
using DeviceArray = Kokkos::View<T*, typename Exec::memory_space>;

/// Replaces `view`, and loses its values, if it has fewer than `count` entries. The new one has some room to spare.
template <class Exec, class View>
void make_room(const Exec& exec, View& view, std::size_t count, const char* label) {
  if (count <= view.size()) return;
  const std::size_t capacity = count + count / 32 + 64;
  if (view.size() > 0) fence(exec, label);
  view = View();
  const double bytes = double(capacity) * sizeof(typename View::value_type);
  if (bytes > 0x1p26) require_memory<typename View::memory_space>(bytes, label);
  view = allocate<View>(exec, label, capacity);
}

template <class... Views>
std::size_t bytes_of(const Views&... views) {
  return (... + (views.span() * sizeof(typename Views::value_type)));
}

}  // namespace keel::md
