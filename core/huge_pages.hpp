/// Large host arrays are quicker to touch first, and to stride through, in pages of 2 MB.
#pragma once

#include <cstddef>
#include <vector>

namespace keel {

/// Advice to Linux about memory that is not yet touched. It does nothing for a few megabytes.
void prefer_huge_pages(const void* data, std::size_t bytes);

/// `std::vector<T>(count, value)` with that advice.
template <class T>
std::vector<T> large_vector(std::size_t count, const T& value = {}) {
  std::vector<T> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
  values.resize(count, value);
  return values;
}

}  // namespace keel
