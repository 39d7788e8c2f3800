keel_add_benchmark(helmholtz
  SOURCES forest_benchmark.cpp functor_kernels.cpp operator_benchmark.cpp
  LIBRARIES Keel::helmholtz_forest Keel::io_helmholtz Kokkos::kokkoskernels)
