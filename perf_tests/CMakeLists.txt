find_package(benchmark REQUIRED)
if(NOT KEEL_ENABLE_MPI)
  message(FATAL_ERROR "The benchmarks need KEEL_ENABLE_MPI")
endif()

add_library(keel_benchmark_main STATIC support/main.cpp support/traffic.cpp)
target_include_directories(keel_benchmark_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(keel_benchmark_main PUBLIC Keel::parallel benchmark::benchmark)
keel_set_private_flags(keel_benchmark_main)

add_custom_target(keel_benchmarks)

# keel_add_benchmark(name SOURCES ... LIBRARIES ...) builds name_benchmark.
function(keel_add_benchmark name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  keel_add_program(${name}_benchmark SOURCES ${ARG_SOURCES} LIBRARIES ${ARG_LIBRARIES} keel_benchmark_main)
  if(TARGET ${name}_benchmark)
    add_dependencies(keel_benchmarks ${name}_benchmark)
  endif()
endfunction()

keel_add_subdirectories(. ceilings statistics parallel peers)
keel_add_subdirectories(physics ${KEEL_PHYSICS})
