#pragma once

namespace keel {

/// How messages from a GPU reach MPI. Host execution spaces ignore it.
enum class Staging {
  /// The environment variable KEEL_STAGING ("host" or "device") if it is set; otherwise `device` only where MPI
  /// itself reports that it is CUDA-aware.
  automatic,
  /// Through pinned host memory.
  host,
  /// MPI is handed device pointers.
  device
};

bool mpi_is_cuda_aware();

/// Resolves `automatic` to `host` or `device`.
Staging resolve_staging(Staging staging);

}  // namespace keel
