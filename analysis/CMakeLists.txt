rankfit_library(analysis
  SOURCES advice.cpp balance_advice.cpp binding_advice.cpp call_tree.cpp difference.cpp lock_groups.cpp
          merged_stacks.cpp otf2_trace.cpp region_groups.cpp run_data.cpp timeline.cpp traffic_picture.cpp views.cpp
  USES core format heuristics topology)
if(TARGET imported::otf2)
  target_link_libraries(rankfit_analysis PRIVATE imported::otf2)
  target_compile_definitions(rankfit_analysis PRIVATE RANKFIT_HAS_OTF2)
endif()
add_subdirectory(page)
