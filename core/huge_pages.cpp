#include <sys/mman.h>

#include <cstdint>
#include <keel/core/huge_pages.hpp>

namespace keel {

void prefer_huge_pages(const void* data, std::size_t bytes) {
  constexpr std::size_t page = 2 << 20;
  if (bytes < 2 * page) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % page;
  madvise(const_cast<char*>(static_cast<const char*>(data)) + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

}  // namespace keel
