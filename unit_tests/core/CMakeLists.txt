keel_add_test(core
  SOURCES
    pack_test.cpp
  LIBRARIES Keel::core)
