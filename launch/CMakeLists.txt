rankfit_library(launch
  SOURCES binding.cpp child.cpp discovery.cpp hang_watcher.cpp health.cpp job_hosts.cpp parts_folder.cpp
          plan_files.cpp pmi_relay.cpp preload.cpp profiling.cpp runtimes.cpp stack_request.cpp starting_job.cpp
          survey.cpp verification.cpp watch.cpp
  USES core format emitters planner)
target_compile_definitions(rankfit_launch PRIVATE RANKFIT_RUNTIME_DIR="${RANKFIT_RUNTIME_DIR}")
rankfit_compile_quickly(rankfit_launch)
