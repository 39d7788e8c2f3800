keel_add_command_test(old_formats_test.py)
if(TARGET Keel::io_shallow_water)
  keel_add_command_test(common_options_test.py)
endif()
