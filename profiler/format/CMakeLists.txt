rankfit_library(format
  SOURCES collectives/algorithm_choice.cpp collectives/algorithms.cpp details.cpp encoder.cpp input.cpp merge.cpp phase_selection.cpp profile.cpp
          collectives/collectives.cpp collectives/mpich_choice.cpp collectives/open_mpi_choice.cpp
          events/collective_matching.cpp events/message_matching.cpp events/run_sample.cpp events/traced_rank.cpp
          nccl/inspector.cpp nccl/nccl_traffic.cpp otf2/otf2_traffic.cpp
          records/decoder.cpp records/event_decoder.cpp records/gpu_decoder.cpp records/io_decoder.cpp records/record.cpp symbols/code_paths.cpp symbols/demangle.cpp
  USES core parts
  PRIVATE simdjson::simdjson)
if(TARGET imported::elfutils)
  target_sources(rankfit_format PRIVATE symbols/debug_info.cpp)
  target_link_libraries(rankfit_format PRIVATE imported::elfutils)
else()
  target_sources(rankfit_format PRIVATE symbols/no_debug_info.cpp)
endif()
if(TARGET imported::otf2)
  target_sources(rankfit_format PRIVATE otf2/otf2_collectives.cpp otf2/otf2_definitions.cpp otf2/otf2_events.cpp)
  target_link_libraries(rankfit_format PRIVATE imported::otf2)
else()
  target_sources(rankfit_format PRIVATE otf2/no_otf2.cpp)
endif()
