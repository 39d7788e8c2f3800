keel_add_command(SOURCES info.cpp LIBRARIES Keel::io)
