# keel_add_example(name libraries...) builds name.cpp as name_example. The tests run it, on two ranks if it uses MPI.
function(keel_add_example name)
  keel_add_program(${name}_example SOURCES ${name}.cpp LIBRARIES ${ARGN})
  if(TARGET ${name}_example AND KEEL_BUILD_TESTS)
    set(launcher "")
    if(Keel::parallel IN_LIST ARGN)
      set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
    endif()
    add_test(NAME example.${name} COMMAND ${launcher} $<TARGET_FILE:${name}_example>)
    set_tests_properties(example.${name} PROPERTIES ENVIRONMENT "${KEEL_TEST_ENVIRONMENT}" TIMEOUT 300)
  endif()
endfunction()

keel_add_example(maps Keel::maps)
