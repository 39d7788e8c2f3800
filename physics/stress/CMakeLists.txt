# The stress kernels and the analysis need no MPI; the dynamics do.
if(TARGET Keel::parallel)
  keel_add_library(stress
    SOURCES detail/domain.cpp detail/dynamics_plan.cpp dynamics.cpp particle_system.cpp stress_series.cpp
    PUBLIC Keel::parallel)
else()
  keel_add_library(stress SOURCES stress_series.cpp PUBLIC Keel::core)
endif()
