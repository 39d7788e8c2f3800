# Provides MPI::MPI_CXX, without the C++ bindings that MPI 3 removed.
if(NOT TARGET MPI::MPI_CXX)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
