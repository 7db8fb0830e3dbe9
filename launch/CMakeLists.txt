rankfit_library(launch
  SOURCES health.cpp job_process.cpp renumbering.cpp run.cpp verification.cpp watch.cpp
          binding/binding.cpp binding/pmi_relay.cpp
          profiling/hang_watcher.cpp profiling/job_folders.cpp profiling/parts_folder.cpp profiling/preload.cpp
          profiling/profiling.cpp profiling/runtimes.cpp profiling/stack_request.cpp
  USES core format emitters planner)
target_compile_definitions(rankfit_launch PRIVATE RANKFIT_RUNTIME_DIR="${RANKFIT_RUNTIME_DIR}")
rankfit_compile_quickly(rankfit_launch)
