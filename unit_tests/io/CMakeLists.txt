keel_add_test(io
  SOURCES
    plot_test.cpp
  LIBRARIES Keel::io)
