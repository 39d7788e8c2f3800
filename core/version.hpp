#pragma once

#include <string>

namespace keel {

std::string version();

/// The Kokkos that Keel was compiled against, as in "4.6.1".
std::string kokkos_version();

/// Kokkos' default execution space: "Serial", "OpenMP" or "Cuda".
std::string backend_name();

}  // namespace keel
