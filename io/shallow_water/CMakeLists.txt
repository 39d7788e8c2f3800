keel_add_library(io_shallow_water
  SOURCES
    esri_ascii.cpp
    flood_file.cpp
    flood_picture.cpp
  PUBLIC Keel::io Keel::shallow_water)
