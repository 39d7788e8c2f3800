keel_add_test(shallow_water
  SOURCES accuracy_test.cpp robustness_test.cpp
  LIBRARIES Keel::shallow_water)
keel_add_test(shallow_water_ranks SOURCES ranks_test.cpp LIBRARIES Keel::shallow_water RANKS 9)
