rankfit_library(format
  SOURCES algorithm_choice.cpp algorithms.cpp code_paths.cpp collectives.cpp input.cpp merge.cpp mpich_choice.cpp
          open_mpi_choice.cpp otf2_traffic.cpp profile.cpp record.cpp
  USES core parts
  PUBLIC simdjson::simdjson)
if(TARGET imported::elfutils)
  target_sources(rankfit_format PRIVATE debug_info.cpp)
  target_link_libraries(rankfit_format PRIVATE imported::elfutils)
else()
  target_sources(rankfit_format PRIVATE no_debug_info.cpp)
endif()
if(TARGET imported::otf2)
  target_sources(rankfit_format PRIVATE otf2_definitions.cpp otf2_events.cpp)
  target_link_libraries(rankfit_format PRIVATE imported::otf2)
else()
  target_sources(rankfit_format PRIVATE no_otf2.cpp)
endif()
