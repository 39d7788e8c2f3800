keel_add_library(maps PUBLIC Keel::core)
