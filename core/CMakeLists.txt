keel_add_library(core
  SOURCES
    device.cpp
    field_layout.cpp
    grid_walk.cpp
    histogram.cpp
    plane_walk.cpp
    reduction_results.cpp
    statistics_kernel.cpp
    version.cpp
  PUBLIC Kokkos::kokkos)
target_compile_definitions(keel_core PRIVATE KEEL_VERSION="${PROJECT_VERSION}")
