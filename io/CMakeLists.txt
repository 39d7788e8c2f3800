set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "Keel::io needs a parallel HDF5. Point HDF5_ROOT to one, or set KEEL_ENABLE_HDF5=OFF.")
endif()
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
    text_file.cpp
  PUBLIC Keel::parallel HDF5::HDF5
  PRIVATE PNG::PNG pugixml::pugixml)

target_include_directories(keel_io SYSTEM PRIVATE ${KEEL_STB_INCLUDE_DIR})

# Each part's files have a target of their own, so that Keel::io links no physics.
keel_add_subdirectories(. statistics ${KEEL_PHYSICS})
