keel_add_command(SOURCES stats_command.cpp LIBRARIES Keel::io_statistics)

# The demo reads the file that the shallow-water demo leaves.
if(shallow_water IN_LIST KEEL_PHYSICS AND EXISTS ${PROJECT_SOURCE_DIR}/cli/shallow_water/CMakeLists.txt)
  target_compile_definitions(keel PRIVATE KEEL_WITH_SHALLOW_WATER_COMMAND)
endif()
