#include <mpi.h>

#include <cstdlib>
#include <keel/core/error.hpp>
#include <keel/parallel/staging.hpp>
#include <string_view>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace keel {

bool mpi_is_cuda_aware() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

Staging resolve_staging(Staging staging) {
  if (staging != Staging::automatic) return staging;
  const char* variable = std::getenv("KEEL_STAGING");
  const std::string_view choice = variable ? variable : "";
  if (choice.empty()) return mpi_is_cuda_aware() ? Staging::device : Staging::host;
  if (choice == "host") return Staging::host;
  if (choice == "device") return Staging::device;
  throw InputError("KEEL_STAGING is \"", choice, "\"; it must be host or device");
}

}  // namespace keel
