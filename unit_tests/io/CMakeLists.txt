keel_add_test(io
  SOURCES
    files_test.cpp
    plot_test.cpp
  LIBRARIES Keel::io
  RANKS 1 3)
