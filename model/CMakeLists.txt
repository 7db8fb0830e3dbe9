rankfit_library(model
  SOURCES crowding.cpp evaluation.cpp gpu_paths.cpp link_map.cpp memory_map.cpp predicted_time.cpp prediction.cpp time_model.cpp
          replay/balance.cpp replay/clock_offsets.cpp replay/find_turns.cpp replay/later_runs.cpp
          replay/learned_run.cpp replay/recorded_waits.cpp
          replay/replay.cpp
          replay/routes.cpp replay/sample_replay.cpp replay/speed_fit.cpp replay/unsampled_traffic.cpp
  USES core topology)
