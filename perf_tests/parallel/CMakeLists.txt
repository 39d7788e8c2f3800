keel_add_benchmark(halo SOURCES halo_benchmark.cpp LIBRARIES Keel::parallel)

# PETSc's ghost update is the host peer, where it is installed.
find_package(PkgConfig REQUIRED)
pkg_check_modules(petsc QUIET IMPORTED_TARGET PETSc)
if(petsc_FOUND AND NOT Kokkos_ENABLE_CUDA)
  target_sources(halo_benchmark PRIVATE petsc_benchmark.cpp)
  target_link_libraries(halo_benchmark PRIVATE PkgConfig::petsc)
endif()
