keel_add_library(io_stress
  SOURCES
    checkpoint.cpp
    lammps_data.cpp
    lammps_dump.cpp
    sample_schedule.cpp
    stress_reader.cpp
    stress_writer.cpp
  PUBLIC Keel::io Keel::stress)
