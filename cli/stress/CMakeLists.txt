keel_add_command(SOURCES md_run.cpp md_start.cpp stress_commands.cpp stress_run.cpp LIBRARIES Keel::io_stress)
