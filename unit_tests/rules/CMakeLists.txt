# On three ranks, of which each part gets two. A part that is switched off is left out.
keel_add_test(rules
  SOURCES
    parallel_rules_test.cpp
    statistics_rules_test.cpp
    watch.cpp
    watch_test.cpp
  LIBRARIES Keel::parallel
  RANKS 3)

foreach(part helmholtz maps shallow_water stress)
  if(TARGET rules_test AND TARGET Keel::${part})
    target_sources(rules_test PRIVATE ${part}_rules_test.cpp)
    target_link_libraries(rules_test PRIVATE Keel::${part})
  endif()
endforeach()
