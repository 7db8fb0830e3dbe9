rankfit_library(report
  SOURCES diff_report.cpp report.cpp
          json/assessment_json.cpp json/comparison_json.cpp json/diff_json.cpp json/history_json.cpp
          json/json_output.cpp json/report_json.cpp json/stacks_json.cpp json/trial_json.cpp json/tune_json.cpp
          text/assessment_text.cpp text/calibration_text.cpp text/comparison_text.cpp text/diff_text.cpp text/gpu_text.cpp
          text/history_text.cpp text/junit.cpp text/machine_text.cpp text/map_summary.cpp text/overview_text.cpp
          text/report_text.cpp text/stacks_text.cpp text/suite_report.cpp text/trial_text.cpp text/tune_text.cpp
          text/support/code_tables.cpp text/support/heat_map.cpp text/support/metrics_text.cpp text/support/prediction_text.cpp
          text/support/table.cpp
  USES analysis measure planner)
rankfit_compile_quickly(rankfit_report)
add_subdirectory(html)
