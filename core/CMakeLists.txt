keel_add_library(core SOURCES device.cpp version.cpp PUBLIC Kokkos::kokkos)
target_compile_definitions(keel_core PRIVATE KEEL_VERSION="${PROJECT_VERSION}")
