find_package(GTest REQUIRED)

add_library(keel_test_main STATIC support/main.cpp support/reference.cpp)
target_include_directories(keel_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(keel_test_main PUBLIC Keel::core GTest::gtest)
set_property(SOURCE support/reference.cpp PROPERTY COMPILE_DEFINITIONS KEEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
keel_set_private_flags(keel_test_main)
if(KEEL_ENABLE_MPI)
  target_link_libraries(keel_test_main PUBLIC Keel::parallel)
  target_compile_definitions(keel_test_main PUBLIC KEEL_TEST_WITH_MPI)
endif()

# Tests use more ranks than a laptop has cores, and containers run them as root.
set(KEEL_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMP_NUM_THREADS=2 OMP_PROC_BIND=false
    OMP_WAIT_POLICY=passive)
if(KEEL_SANITIZE)
  # Open MPI frees little of its own memory.
  list(APPEND KEEL_TEST_ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endif()
set(KEEL_TEST_ENVIRONMENT "${KEEL_TEST_ENVIRONMENT}" PARENT_SCOPE)

# keel_add_test(name SOURCES ... LIBRARIES ... [RANKS counts...]) builds name_test and runs it on each rank count.
function(keel_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;RANKS" ${ARGN})
  keel_add_program(${name}_test SOURCES ${ARG_SOURCES} LIBRARIES ${ARG_LIBRARIES} keel_test_main)
  if(NOT TARGET ${name}_test)
    return()
  endif()
  if(NOT ARG_RANKS OR NOT KEEL_ENABLE_MPI)
    set(ARG_RANKS 1)
  endif()
  foreach(ranks IN LISTS ARG_RANKS)
    set(launcher "")
    if(KEEL_ENABLE_MPI)
      set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
    endif()
    add_test(NAME ${name}.ranks${ranks} COMMAND ${launcher} $<TARGET_FILE:${name}_test>)
    set_tests_properties(${name}.ranks${ranks} PROPERTIES ENVIRONMENT "${KEEL_TEST_ENVIRONMENT}" TIMEOUT 600)
  endforeach()
endfunction()

# keel_add_command_test(file.py [VARIABLE=value...]) runs a pytest file against the keel command.
function(keel_add_command_test file)
  if(TARGET keel)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider
                                  ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
      "${KEEL_TEST_ENVIRONMENT};KEEL_COMMAND=$<TARGET_FILE:keel>;KEEL_MPIEXEC=${MPIEXEC_EXECUTABLE};${ARGN}")
  endif()
endfunction()

keel_add_subdirectories(. core statistics parallel io cli rules benchmarks package fuzz)
keel_add_subdirectories(physics ${KEEL_PHYSICS})
