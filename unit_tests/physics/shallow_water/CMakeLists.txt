keel_add_test(shallow_water
  SOURCES accuracy_test.cpp band_cut_test.cpp robustness_test.cpp
  LIBRARIES Keel::shallow_water)
keel_add_test(shallow_water_ranks SOURCES ranks_test.cpp LIBRARIES Keel::shallow_water RANKS 9)

if(TARGET Keel::io_shallow_water)
  keel_add_command_test(shallow_water_command_test.py)
  keel_add_command_test(shallow_water_faults_test.py)
  keel_add_command_test(terrain_file_test.py)
endif()
