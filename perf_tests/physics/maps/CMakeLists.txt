keel_add_benchmark(maps SOURCES maps_benchmark.cpp LIBRARIES Keel::maps)
