keel_add_command(SOURCES maps_commands.cpp maps_runs.cpp LIBRARIES Keel::io_maps)
