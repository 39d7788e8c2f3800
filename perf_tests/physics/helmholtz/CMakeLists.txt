keel_add_benchmark(helmholtz
  SOURCES forest_benchmark.cpp functor_kernels.cpp operator_benchmark.cpp
  LIBRARIES Keel::helmholtz_forest Keel::io_helmholtz Kokkos::kokkoskernels)
if(TARGET helmholtz_benchmark)
  target_compile_definitions(helmholtz_benchmark PRIVATE KEEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
