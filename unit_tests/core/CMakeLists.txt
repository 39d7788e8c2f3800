keel_add_test(core
  SOURCES
    device_test.cpp
    normal_math_test.cpp
    pack_test.cpp
  LIBRARIES Keel::core)
