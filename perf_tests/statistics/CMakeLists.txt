keel_add_benchmark(statistics
  SOURCES histogram_benchmark.cpp reduction_benchmark.cpp statistics_benchmark.cpp
  LIBRARIES Keel::parallel)
