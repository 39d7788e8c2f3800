keel_add_benchmark(ceilings SOURCES ceilings_benchmark.cpp LIBRARIES Keel::core)
