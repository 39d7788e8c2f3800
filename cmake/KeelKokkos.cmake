# Provides Kokkos::kokkos and Kokkos::kokkoskernels. A parent project's own targets are used as they are.
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_package(KokkosKernels QUIET)
endif()

# Debian's Trilinos packages name an include folder that does not exist, and export no Kokkos Kernels target.
if(TARGET trilinos_kokkoscore)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
  if(TARGET trilinos_kokkoskernels AND NOT TARGET Kokkos::kokkoskernels)
    add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
    target_link_libraries(Kokkos::kokkoskernels INTERFACE trilinos_kokkoskernels Kokkos::kokkos)
    # One of its headers names a member that does not exist, in a function that nothing calls.
    target_compile_options(Kokkos::kokkoskernels INTERFACE $<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing>)
  endif()
endif()
