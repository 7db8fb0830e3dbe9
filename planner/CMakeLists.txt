rankfit_library(planner
  SOURCES eligibility.cpp job_constraints.cpp learning.cpp options.cpp placement_files.cpp plan.cpp recommendation.cpp
          discovery/discovery.cpp discovery/job_hosts.cpp discovery/machine_choice.cpp discovery/process_nodes.cpp
          discovery/processes.cpp discovery/survey.cpp
          evidence/flaws.cpp evidence/measured_runs.cpp evidence/traffic_signature.cpp
          history/campaign.cpp history/conclusion.cpp history/history.cpp history/lookup.cpp
          history/loose_profiles.cpp history/recognition.cpp
          identity/differences.cpp identity/file_state.cpp identity/files_read.cpp identity/job_inputs.cpp
          layout/layout_steps.cpp layout/process_layout.cpp layout/rank_gpus.cpp layout/recorded_layout.cpp
          layout/recorded_placement.cpp layout/starting_layout.cpp
          layout/threads.cpp
          mending/evidence.cpp mending/mending.cpp mending/wider_binding.cpp
          run/doubts.cpp run/job_reader.cpp run/launch_plan.cpp run/placement_choice.cpp run/plan_files.cpp
          run/planning_clock.cpp run/run_plan.cpp run/time_budget.cpp run/trial_file.cpp
          store/job_notes.cpp store/pending_run.cpp store/placement_cache.cpp store/recordings.cpp store/run_log.cpp
          store/store.cpp store/stored_json.cpp store/traffic_cache.cpp store/traffic_encoding.cpp
  USES core format emitters mapper renumber_protocol)
target_compile_definitions(rankfit_planner PRIVATE RANKFIT_VERSION="${PROJECT_VERSION}")
rankfit_compile_quickly(rankfit_planner)
