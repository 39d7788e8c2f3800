# The install, which can be moved, and its packages. Each part is exported alone, so that a project loads only those
# that it asks for.
include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Keel)

get_property(parts GLOBAL PROPERTY KEEL_PARTS)
set(needs "")
foreach(part IN LISTS parts)
  install(TARGETS keel_${part} EXPORT Keel-${part})
  install(EXPORT Keel-${part} NAMESPACE Keel:: DESTINATION ${config_folder})
  get_property(libraries GLOBAL PROPERTY KEEL_NEEDS_OF_${part})
  list(FILTER libraries INCLUDE REGEX "::")
  string(APPEND needs "set(keel_needs_of_${part} \"${libraries}\")\n")
endforeach()
install(DIRECTORY core parallel physics io DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/keel FILES_MATCHING PATTERN "*.hpp")
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(TARGET keel)
  set_target_properties(keel PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS keel)
endif()

configure_file(cmake/KeelConfig.cmake.in package/KeelConfig.cmake @ONLY)
write_basic_package_version_file(package/KeelConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/KeelConfig.cmake ${PROJECT_BINARY_DIR}/package/KeelConfigVersion.cmake
              cmake/KeelKokkos.cmake cmake/KeelMPI.cmake cmake/KeelHDF5.cmake DESTINATION ${config_folder})

if(PROJECT_IS_TOP_LEVEL)
  # The name tells which processors the package runs on.
  string(JOIN "-" CPACK_PACKAGE_FILE_NAME keel ${PROJECT_VERSION} ${CMAKE_SYSTEM_PROCESSOR} ${KEEL_HOST_ARCH})
  set(CPACK_GENERATOR TGZ)
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
endif()
