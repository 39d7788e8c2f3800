keel_add_benchmark(statistics SOURCES reduction_benchmark.cpp statistics_benchmark.cpp LIBRARIES Keel::parallel)
