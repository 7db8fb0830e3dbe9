find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/generators.cpp support/mpi.cpp support/sandbox.cpp)
target_link_libraries(test_support PUBLIC rankfit_heuristics GTest::gmock GTest::gtest_main)
# The standard ABI has no Fortran bindings, and so has a few tests of its own in place of all those for each MPI.
list(REMOVE_ITEM RANKFIT_MPIS abi1)
set(mpi_compilers "")
foreach(mpi IN LISTS RANKFIT_MPIS)
  string(APPEND mpi_compilers "{\"${mpi}\",\"${mpi}\",\"${RANKFIT_MPI_${mpi}_COMPILER}\"},")
endforeach()
# Intel MPI comes without headers, and runs the programs that were built for MPICH under the same ABI.
set(RANKFIT_TEST_INTEL_MPI "" CACHE PATH "The prefix of an Intel MPI runtime to test with")
if(RANKFIT_TEST_INTEL_MPI)
  set(intel "${CMAKE_CURRENT_BINARY_DIR}/intel")
  file(MAKE_DIRECTORY "${intel}")
  file(CREATE_LINK "${RANKFIT_TEST_INTEL_MPI}/lib/libmpi.so.12" "${intel}/libmpich.so.12" SYMBOLIC)
  file(CREATE_LINK "${RANKFIT_TEST_INTEL_MPI}/lib/libmpifort.so.12" "${intel}/libmpichfort.so.12" SYMBOLIC)
  string(APPEND mpi_compilers "{\"intel\",\"mpich4\",\"${RANKFIT_MPI_mpich4_COMPILER}\",\"${RANKFIT_TEST_INTEL_MPI}\"},")
endif()
set(RANKFIT_TEST_MPICH "" CACHE PATH "The prefix of a newer MPICH, whose launcher is tested too")
set(RANKFIT_TEST_GLIBC "" CACHE PATH "The sysroot of an old glibc, to run ranks with")
target_compile_definitions(test_support PRIVATE "NEWER_MPICH=\"${RANKFIT_TEST_MPICH}\"" "OLD_GLIBC=\"${RANKFIT_TEST_GLIBC}\""
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"" "BUILD_DIR=\"${PROJECT_BINARY_DIR}\"" "MPI_COMPILERS=${mpi_compilers}"
  "STANDARD_ABI_COMPILER=\"${RANKFIT_MPI_abi1_COMPILER}\"")
target_compile_options(test_support PRIVATE -O0)
rankfit_expose_headers(test_support)
rankfit_warnings(test_support)
rankfit_sanitize(test_support)

foreach(mpi IN LISTS RANKFIT_MPIS)
  foreach(program collectives endings hints neighbours newer_calls one_collective one_sided pattern point_to_point traced waits)
    rankfit_mpi_program(${mpi} "${CMAKE_CURRENT_BINARY_DIR}/${mpi}/${program}" programs/${program}.c
                        -pthread "-I${PROJECT_BINARY_DIR}/include")
  endforeach()
  foreach(program ranks slow)
    rankfit_mpi_program(${mpi} "${CMAKE_CURRENT_BINARY_DIR}/${mpi}/${program}" programs/faults/${program}.c -g -pthread)
  endforeach()
  rankfit_mpi_program(${mpi} "${CMAKE_CURRENT_BINARY_DIR}/${mpi}/hybrid" programs/hybrid.c -fopenmp)
  foreach(program traps where)
    rankfit_mpi_program(${mpi} "${CMAKE_CURRENT_BINARY_DIR}/${mpi}/${program}" programs/renumbering/${program}.c -ldl)
  endforeach()
endforeach()

add_subdirectory(programs/gpu)

# rankfit_tests(NAME SOURCES file... [PROPERTIES name value...])
function(rankfit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PROPERTIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE test_support rankfit_analysis rankfit_measure rankfit_parameter_names)
  target_compile_options(${name} PRIVATE -O0)  # quicker to build; the code under test is optimised
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
  add_dependencies(${name} rankfit)
  rankfit_warnings(${name})
  rankfit_sanitize(${name})
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 ${arg_PROPERTIES})
endfunction()

rankfit_tests(unit_tests SOURCES
  analysis/analysis_test.cpp analysis/traffic_picture_test.cpp
  core/files_test.cpp core/matrix_files_test.cpp core/matrix_test.cpp core/process_test.cpp core/tables_test.cpp
  emitters/formats_test.cpp emitters/launch_line_test.cpp emitters/option_table_test.cpp
  heuristics/fast_paths_test.cpp heuristics/heuristics_test.cpp heuristics/structure_test.cpp
  measure/calibration_test.cpp measure/trial_test.cpp measure/tune_test.cpp model/replay_test.cpp
  mapper/constraints_test.cpp mapper/mapper_test.cpp mapper/optimality_test.cpp mapper/scale_test.cpp mapper/time_test.cpp
  planner/evidence_test.cpp planner/gpu_test.cpp planner/identity_test.cpp planner/job_reader_test.cpp planner/mending_test.cpp planner/plan_test.cpp planner/processes_test.cpp planner/store_test.cpp profiler/private_values_test.cpp
  profiler/format_test.cpp topology/gpu_test.cpp topology/links_test.cpp topology/machine_test.cpp topology/network_test.cpp topology/node_test.cpp)
target_link_libraries(unit_tests PRIVATE rankfit_runtime_tools)
rankfit_tests(command_tests SOURCES cli/installation_test.cpp cli/launch_lines_test.cpp cli/layers_test.cpp cli/limits_test.cpp cli/machine_test.cpp cli/map_test.cpp cli/profile_test.cpp cli/quality_test.cpp
  cli/report_test.cpp cli/run_test.cpp cli/trial_test.cpp)
foreach(mpi IN LISTS RANKFIT_MPIS)
  add_dependencies(command_tests tests_${mpi}_endings tests_${mpi}_pattern tests_${mpi}_where)
  add_dependencies(unit_tests tests_${mpi}_pattern)
endforeach()
rankfit_tests(runtime_tests SOURCES 
  profiler/direct_calls_test.cpp profiler/standard_abi_test.cpp
  profiler/events_test.cpp profiler/harmless_test.cpp profiler/hints_test.cpp profiler/languages_test.cpp profiler/other_tools_test.cpp profiler/runtime_test.cpp profiler/survival_test.cpp
  PROPERTIES LABELS heavy)
rankfit_tests(store_tests SOURCES store/folder_test.cpp store/known_job_test.cpp store/watching_test.cpp
  renumber/library_test.cpp renumber/run_test.cpp PROPERTIES LABELS heavy)
# Their programs measure shares of their own time, and so need the machine to themselves.
rankfit_tests(collector_tests SOURCES collectors/io_test.cpp collectors/trace_test.cpp PROPERTIES LABELS heavy RUN_SERIAL ON)
set(RANKFIT_TEST_PYTHONS "" CACHE STRING "Further Python interpreters to test with, between colons")
option(RANKFIT_LONG_TESTS "Also those that time whole jobs, or run real applications, most collectors or the emulated cluster" ON)
if(RANKFIT_LONG_TESTS)
  rankfit_tests(gpu_tests SOURCES gpu/cuda_test.cpp gpu/nccl_test.cpp PROPERTIES LABELS heavy RUN_SERIAL ON)
  add_dependencies(gpu_tests cupti_stand_in nccl_stand_in)
  rankfit_tests(long_tests SOURCES
    cluster/applications_test.cpp cluster/collectors_test.cpp cluster/launchers_test.cpp cluster/layouts_test.cpp cluster/manual_test.cpp
    cluster/nccl_test.cpp cluster/own_slots_test.cpp cluster/run_test.cpp cluster/store_test.cpp cluster/time_test.cpp
    collectors/diagnosis_test.cpp collectors/hangs_test.cpp collectors/python_test.cpp collectors/samples_test.cpp
    collectors/threads_test.cpp cores/mending_test.cpp cores/tune_test.cpp
    PROPERTIES LABELS heavy RUN_SERIAL ON)
  target_compile_definitions(long_tests PRIVATE "FURTHER_PYTHONS=\"${RANKFIT_TEST_PYTHONS}\"")
endif()

foreach(name comparisons gpus inputs real_jobs report)
  add_test(NAME Page.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/page/run" $<TARGET_FILE:rankfit> ${name}.test.js)
  set_tests_properties(Page.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS heavy TIMEOUT 300)
endforeach()
set_tests_properties(Page.real_jobs PROPERTIES RUN_SERIAL ON)
