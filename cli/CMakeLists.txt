find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)

# Free of Kokkos, so that a CUDA build leaves these sources to the host compiler: nvcc takes neither fmt nor toml++.
add_library(keel_cli_support STATIC expression.cpp report.cpp toml_config.cpp)
target_include_directories(keel_cli_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${KEEL_INCLUDE_DIR})
target_compile_features(keel_cli_support PUBLIC cxx_std_20)
target_link_libraries(keel_cli_support PUBLIC CLI11::CLI11 nlohmann_json::nlohmann_json
                                       PRIVATE fmt::fmt PkgConfig::muparser Threads::Threads tomlplusplus::tomlplusplus)
keel_set_private_flags(keel_cli_support)
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  target_compile_options(keel_cli_support PRIVATE --host-only)
endif()

keel_add_program(keel SOURCES main.cpp command.cpp demo.cpp LIBRARIES Keel::io keel_cli_support)

# Adds a command's sources to the program, if the parts that it needs are built.
function(keel_add_command)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  keel_parts_available(available ${ARG_LIBRARIES})
  if(available)
    target_sources(keel PRIVATE ${ARG_SOURCES})
    target_link_libraries(keel PRIVATE ${ARG_LIBRARIES})
  endif()
endfunction()

keel_add_subdirectories(. info statistics ${KEEL_PHYSICS})
