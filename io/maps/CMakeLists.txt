keel_add_library(io_maps SOURCES files.cpp pictures.cpp PUBLIC Keel::io Keel::maps)
