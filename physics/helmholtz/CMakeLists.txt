set(KEEL_HELMHOLTZ_DEGREES "1;2;3;4;5;6;7;8" CACHE STRING "The degrees whose Helmholtz kernels the library holds")

# One file for each degree, so that they compile side by side.
foreach(degree IN LISTS KEEL_HELMHOLTZ_DEGREES)
  configure_file(degree.cpp.in degree_${degree}.cpp @ONLY)
  list(APPEND kernel_sources ${CMAKE_CURRENT_BINARY_DIR}/degree_${degree}.cpp)
endforeach()
set_property(SOURCE operator.cpp ${kernel_sources} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
list(JOIN KEEL_HELMHOLTZ_DEGREES ", " degrees)
file(CONFIGURE OUTPUT helmholtz_degrees.hpp CONTENT "#pragma once\n#define KEEL_HELMHOLTZ_DEGREES @degrees@\n" @ONLY)

keel_add_library(helmholtz
  SOURCES
    basis.cpp
    box_mesh.cpp
    cell_loop.cpp
    cell_mesh.cpp
    chebyshev.cpp
    coarse_mesh.cpp
    detail/cell_geometry.cpp
    detail/coarse_matrix.cpp
    detail/colouring.cpp
    detail/dof_layout.cpp
    detail/multigrid.cpp
    detail/schedule.cpp
    detail/transfer.cpp
    fields.cpp
    mesh_level.cpp
    numbering.cpp
    operator.cpp
    solver.cpp
    ${kernel_sources}
  PUBLIC Keel::parallel
  PRIVATE Kokkos::kokkoskernels)
if(TARGET keel_helmholtz)
  target_include_directories(keel_helmholtz PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(KEEL_ENABLE_P4EST AND TARGET keel_helmholtz)
  find_path(P4EST_INCLUDE_DIR p8est_lnodes.h REQUIRED)
  find_library(P4EST_LIBRARY p4est REQUIRED)
  find_library(P4EST_SC_LIBRARY sc REQUIRED)
  keel_add_library(helmholtz_forest
    SOURCES forest.cpp detail/adaptive_trees.cpp detail/cell_parts.cpp detail/uniform_trees.cpp
    PUBLIC Keel::helmholtz
    PRIVATE ${P4EST_LIBRARY} ${P4EST_SC_LIBRARY})
  target_include_directories(keel_helmholtz_forest SYSTEM PRIVATE ${P4EST_INCLUDE_DIR})
endif()
