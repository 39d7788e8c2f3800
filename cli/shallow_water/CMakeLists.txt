keel_add_command(SOURCES command.cpp flood.cpp LIBRARIES Keel::io_shallow_water)
