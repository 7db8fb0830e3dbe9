rankfit_library(measure
  SOURCES calibrate/calibration.cpp calibrate/calibration_run.cpp calibrate/host_groups.cpp calibrate/host_meter.cpp
          calibrate/link_probe.cpp calibrate/network_calibration.cpp calibrate/node_calibration.cpp
          quality/assessment.cpp quality/comparison.cpp quality/suite.cpp quality/suite_run.cpp
          trial/proposals.cpp trial/speedup.cpp trial/timed_run.cpp trial/trial.cpp trial/trial_launch.cpp
          trial/trial_run.cpp
          tune/layout_launch.cpp tune/layout_search.cpp tune/layout_space.cpp tune/standings.cpp tune/tune_run.cpp
  USES core emitters launch mapper planner
  PRIVATE Eigen3::Eigen)

foreach(mpi IN LISTS RANKFIT_MPIS)
  set(probe "${PROJECT_BINARY_DIR}/${RANKFIT_RUNTIME_DIR}/link-probe-${mpi}")
  rankfit_mpi_program(${mpi} "${probe}" calibrate/link_probe_main.c)
  install(PROGRAMS "${probe}" DESTINATION ${RANKFIT_RUNTIME_DIR})
  add_dependencies(rankfit_measure lib_rankfit_link_probe_${mpi})
endforeach()
rankfit_compile_quickly(rankfit_measure)
