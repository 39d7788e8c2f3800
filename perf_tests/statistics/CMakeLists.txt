keel_add_benchmark(statistics SOURCES statistics_benchmark.cpp LIBRARIES Keel::parallel)
