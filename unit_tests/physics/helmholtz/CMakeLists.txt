keel_add_test(helmholtz
  SOURCES assembled_test.cpp operator_test.cpp solver_test.cpp
  LIBRARIES Keel::helmholtz Kokkos::kokkoskernels
  RANKS 1 3)
# As in a user's program, the forms of this test have narrower packs than the library.
if(TARGET helmholtz_test AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(helmholtz_test PRIVATE -mno-avx2)
endif()
keel_add_test(helmholtz_forest
  SOURCES forest_test.cpp gmsh_test.cpp reference_test.cpp
  LIBRARIES Keel::helmholtz_forest Keel::io_helmholtz
  RANKS 1 3)
if(TARGET keel_helmholtz_forest)
  keel_add_command_test(test_helmholtz_command.py)
endif()
