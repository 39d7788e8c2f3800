keel_add_test(stress
  SOURCES dynamics_test.cpp particle_exchange_test.cpp reference_cases_test.cpp stress_kernels_test.cpp stress_saver_test.cpp
  LIBRARIES Keel::io_stress
  RANKS 1 2 4)
keel_add_test(stress_analysis SOURCES lammps_readers_test.cpp viscosity_test.cpp LIBRARIES Keel::io_stress)
keel_add_command_test(test_md_command.py)
keel_add_command_test(test_stress_command.py)
