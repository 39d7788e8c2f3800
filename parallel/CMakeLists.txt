if(KEEL_ENABLE_MPI)
  keel_add_library(parallel
    SOURCES
      communicator.cpp
      decomposition.cpp
      global_merge.cpp
      staging.cpp
    PUBLIC Keel::core MPI::MPI_CXX)
endif()
