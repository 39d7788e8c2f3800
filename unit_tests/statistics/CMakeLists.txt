keel_add_test(statistics
  SOURCES
    reproducible_sum_test.cpp
  LIBRARIES Keel::core)

keel_add_test(global_statistics SOURCES global_statistics_test.cpp LIBRARIES Keel::parallel RANKS 1 3)
