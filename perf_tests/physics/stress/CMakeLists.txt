keel_add_benchmark(stress SOURCES dynamics_benchmark.cpp stress_benchmark.cpp LIBRARIES Keel::stress)
