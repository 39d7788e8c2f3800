keel_add_test(parallel
  SOURCES
    communicator_test.cpp
    decomposition_test.cpp
    halo_test.cpp
    scale_test.cpp
    time_stepper_test.cpp
  LIBRARIES Keel::parallel
  RANKS 1 2 3 4 9)
