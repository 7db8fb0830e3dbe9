rankfit_library(launch
  SOURCES binding.cpp calibration.cpp child.cpp discovery.cpp hang_watcher.cpp health.cpp host_groups.cpp
          host_meter.cpp job_hosts.cpp link_probe.cpp network_calibration.cpp node_calibration.cpp parts_folder.cpp
          plan_files.cpp pmi_relay.cpp preload.cpp profiling.cpp runtimes.cpp speedup.cpp stack_request.cpp
          starting_job.cpp survey.cpp timed_run.cpp trial.cpp verification.cpp watch.cpp
  USES core format emitters planner
  PRIVATE Eigen3::Eigen)
target_compile_definitions(rankfit_launch PRIVATE RANKFIT_RUNTIME_DIR="${RANKFIT_RUNTIME_DIR}")

foreach(mpi IN LISTS RANKFIT_MPIS)
  set(probe "${PROJECT_BINARY_DIR}/${RANKFIT_RUNTIME_DIR}/link-probe-${mpi}")
  rankfit_mpi_program(${mpi} "${probe}" link_probe/link_probe.c)
  install(PROGRAMS "${probe}" DESTINATION ${RANKFIT_RUNTIME_DIR})
  add_dependencies(rankfit_launch lib_rankfit_link_probe_${mpi})
endforeach()
rankfit_compile_quickly(rankfit_launch)
