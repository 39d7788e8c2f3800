# How Keel's libraries and programs are declared.

# Sources include <keel/core/...>, as users do.
set(KEEL_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${KEEL_INCLUDE_DIR}/keel)
foreach(folder core parallel physics io)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${KEEL_INCLUDE_DIR}/keel/${folder} SYMBOLIC)
endforeach()

# Sets `result` to whether every Keel:: target among the arguments is part of this build.
function(keel_parts_available result)
  set(${result} TRUE PARENT_SCOPE)
  foreach(library IN LISTS ARGN)
    if(library MATCHES "^Keel::" AND NOT TARGET ${library})
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Adds those of the named folders below `parent` that exist.
function(keel_add_subdirectories parent)
  foreach(folder IN LISTS ARGN)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/${folder}/CMakeLists.txt)
      add_subdirectory(${parent}/${folder})
    endif()
  endforeach()
endfunction()

# Flags for Keel's own sources. None of them reaches a user's targets.
function(keel_set_private_flags target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${KEEL_WARNINGS_AS_ERRORS}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
    # GCC 12 reports overlaps inside std::string that are not there (its bug 105329).
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(KEEL_HOST_ARCH)
    target_compile_options(${target} PRIVATE -march=${KEEL_HOST_ARCH})
  endif()
endfunction()

# keel_add_library(name [SOURCES ...] [PUBLIC libraries...] [PRIVATE libraries...])
# Defines Keel::name, unless a Keel part that it needs is switched off. Without sources it is header-only.
function(keel_add_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  keel_parts_available(available ${ARG_PUBLIC} ${ARG_PRIVATE})
  if(NOT available)
    return()
  endif()
  set(target keel_${name})
  if(ARG_SOURCES)
    set(scope PUBLIC)
    add_library(${target} STATIC ${ARG_SOURCES})
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
    target_link_libraries(${target} PRIVATE ${ARG_PRIVATE})
    keel_set_private_flags(${target})
  else()
    set(scope INTERFACE)
    add_library(${target} INTERFACE)
  endif()
  add_library(Keel::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} ${scope} cxx_std_20)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${KEEL_INCLUDE_DIR}>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} ${scope} ${ARG_PUBLIC})
  set_property(GLOBAL APPEND PROPERTY KEEL_PARTS ${name})
endfunction()

# keel_add_program(name SOURCES ... LIBRARIES ...), skipped like a library.
function(keel_add_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  keel_parts_available(available ${ARG_LIBRARIES})
  if(available)
    add_executable(${name} ${ARG_SOURCES})
    target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES})
    keel_set_private_flags(${name})
  endif()
endfunction()
