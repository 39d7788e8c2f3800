#include <Kokkos_Core.hpp>
#include <keel/core/error.hpp>
#include <keel/core/version.hpp>

namespace keel {

std::string version() { return KEEL_VERSION; }

std::string kokkos_version() {
  return concat(KOKKOS_VERSION / 10000, '.', KOKKOS_VERSION / 100 % 100, '.', KOKKOS_VERSION % 100);
}

std::string backend_name() { return Kokkos::DefaultExecutionSpace::name(); }

}  // namespace keel
