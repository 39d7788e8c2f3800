keel_add_test(statistics
  SOURCES
    field_statistics_test.cpp
    histogram_test.cpp
    reduction_test.cpp
    reproducible_sum_test.cpp
    statistics_test.cpp
  LIBRARIES Keel::core)

keel_add_test(global_statistics SOURCES global_statistics_test.cpp LIBRARIES Keel::parallel RANKS 1 3)
keel_add_command_test(stats_command_test.py)
