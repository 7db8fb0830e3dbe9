rankfit_library(report
  SOURCES json/report_json.cpp
          text/comparison_text.cpp text/heat_map.cpp text/history_text.cpp text/junit.cpp text/machine_drawing.cpp
          text/map_summary.cpp text/metrics_text.cpp text/prediction_text.cpp text/report_text.cpp
          text/stacks_text.cpp text/table.cpp text/trial_text.cpp
  USES analysis measure planner)
rankfit_compile_quickly(rankfit_report)
add_subdirectory(html)
