find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_path(KEEL_STB_INCLUDE_DIR stb/stb_easy_font.h REQUIRED)

keel_add_library(io
  SOURCES
    grid_output.cpp
    hdf5.cpp
    image.cpp
    output_path.cpp
    plot.cpp
    staged_file.cpp
    text_file.cpp
  PUBLIC Keel::parallel HDF5::HDF5
  PRIVATE PNG::PNG pugixml::pugixml)

target_include_directories(keel_io SYSTEM PRIVATE ${KEEL_STB_INCLUDE_DIR})

# Each part's files have a target of their own, so that Keel::io links no physics.
keel_add_subdirectories(. statistics ${KEEL_PHYSICS})
