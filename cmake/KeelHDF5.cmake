# Provides HDF5::HDF5, a parallel build of the C library. CMake looks for it with the C compiler.
if(NOT TARGET HDF5::HDF5)
  enable_language(C)
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 REQUIRED COMPONENTS C)
endif()
if(DEFINED HDF5_IS_PARALLEL AND NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "Keel::io needs a parallel HDF5. Point HDF5_ROOT to one, or set KEEL_ENABLE_HDF5=OFF.")
endif()
