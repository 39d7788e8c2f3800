if(KEEL_ENABLE_MPI)
  keel_add_library(parallel
    SOURCES
      block_copy.cpp
      communicator.cpp
      decomposition.cpp
      global_histogram.cpp
      global_merge.cpp
      halo_plan.cpp
      staging.cpp
      tile_layout.cpp
    PUBLIC Keel::core MPI::MPI_CXX)
endif()
