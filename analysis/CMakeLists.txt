rankfit_library(analysis
  SOURCES call_tree.cpp diagnosis.cpp difference.cpp efficiency.cpp gpu_groups.cpp hidden_io.cpp io_groups.cpp lock_groups.cpp
          merged_stacks.cpp node_use.cpp region_groups.cpp run_data.cpp run_input.cpp sample_shares.cpp time_split.cpp
          traffic_picture.cpp views.cpp
          advice/advice.cpp advice/balance_advice.cpp advice/binding_advice.cpp advice/gpu_advice.cpp advice/hang_advice.cpp
          advice/hot_line_advice.cpp advice/io_advice.cpp advice/layout_advice.cpp advice/loss_advice.cpp
          advice/program_hints.cpp advice/remap_advice.cpp advice/thread_advice.cpp
          timeline/otf2_trace.cpp timeline/timeline.cpp
  USES core format heuristics model topology)
if(TARGET imported::otf2)
  target_link_libraries(rankfit_analysis PRIVATE imported::otf2)
  target_compile_definitions(rankfit_analysis PRIVATE RANKFIT_HAS_OTF2)
endif()
