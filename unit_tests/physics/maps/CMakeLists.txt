keel_add_test(maps
  SOURCES
    escape_time_test.cpp
    share_test.cpp
    sweep_test.cpp
    transform_test.cpp
  LIBRARIES Keel::maps)
keel_add_command_test(test_maps_commands.py)
