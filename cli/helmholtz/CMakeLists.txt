keel_add_command(SOURCES helmholtz_command.cpp solve_problem.cpp LIBRARIES Keel::io_helmholtz Keel::helmholtz_forest)
