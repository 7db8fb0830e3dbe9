rankfit_library(planner
  SOURCES campaign.cpp conclusion.cpp expectation.cpp history.cpp loose_profiles.cpp recognition.cpp
          evidence/flaws.cpp evidence/scorecard.cpp evidence/traffic_signature.cpp
          identity/differences.cpp identity/file_state.cpp identity/files_read.cpp identity/job_inputs.cpp
          store/pending_run.cpp store/placement_memory.cpp store/recordings.cpp store/run_log.cpp store/store.cpp
          store/stored_json.cpp
  USES core format emitters mapper)
target_compile_definitions(rankfit_planner PRIVATE RANKFIT_VERSION="${PROJECT_VERSION}")
set_target_properties(rankfit_planner PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
rankfit_compile_quickly(rankfit_planner)
