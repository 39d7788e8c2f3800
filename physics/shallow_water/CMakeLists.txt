keel_add_library(shallow_water
  SOURCES
    scheme.cpp
    settings.cpp
    solver.cpp
  PUBLIC Keel::parallel)

# For AMD cores GCC copies a struct of packs 16 bytes at a time, and the next load of a whole pack then stalls.
if(TARGET keel_shallow_water AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(keel_shallow_water PRIVATE -mmove-max=512 -mstore-max=512)
endif()
