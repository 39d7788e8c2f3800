keel_add_library(io_helmholtz
  SOURCES gmsh.cpp picture.cpp solution_file.cpp
  PUBLIC Keel::io Keel::helmholtz
  PRIVATE pugixml::pugixml)
