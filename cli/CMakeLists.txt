# The libraries' messages name flags through this, so any program that links them needs it.
add_library(rankfit_parameter_names OBJECT options/parameter_names.cpp)
target_link_libraries(rankfit_parameter_names PRIVATE rankfit_core)
rankfit_warnings(rankfit_parameter_names)

add_executable(rankfit
  command_line.cpp features.cpp main.cpp openmp_settings.cpp progress.cpp
  commands/assemble.cpp commands/bind.cpp commands/calibrate.cpp commands/check.cpp commands/compare.cpp
  commands/describe.cpp commands/diff.cpp commands/doctor.cpp commands/evaluate.cpp commands/export.cpp
  commands/forward.cpp commands/history.cpp commands/map.cpp commands/merge.cpp commands/profile.cpp commands/report.cpp
  commands/run.cpp commands/stacks.cpp commands/survey.cpp commands/topology.cpp commands/trial.cpp
  commands/tune.cpp
  options/experiment_flags.cpp options/input_flags.cpp options/layout_flags.cpp options/machine_flags.cpp options/matrix_flags.cpp
  options/plan_flags.cpp options/result_output.cpp options/search_flags.cpp)
target_link_libraries(rankfit PRIVATE rankfit_page rankfit_parameter_names CLI11::CLI11)
list(JOIN RANKFIT_FOUND " " found)
target_compile_definitions(rankfit PRIVATE RANKFIT_VERSION="${PROJECT_VERSION}" RANKFIT_FOUND="${found}")
set_target_properties(rankfit PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
rankfit_expose_headers(rankfit)
rankfit_warnings(rankfit)
rankfit_sanitize(rankfit)
rankfit_compile_quickly(rankfit)
foreach(mpi IN LISTS RANKFIT_MPIS)
  add_dependencies(rankfit rankfit-${mpi} rankfit-renumber-${mpi})
endforeach()
get_property(collectors GLOBAL PROPERTY rankfit_collectors)
foreach(collector IN LISTS collectors)
  add_dependencies(rankfit ${collector})
endforeach()
install(TARGETS rankfit DESTINATION bin)

function(rankfit_describe kind folder name)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  add_custom_command(TARGET rankfit POST_BUILD VERBATIM
                     COMMAND rankfit describe ${kind} -o "${PROJECT_BINARY_DIR}/${folder}/${name}")
  install(FILES "${PROJECT_BINARY_DIR}/${folder}/${name}" DESTINATION ${folder})
endfunction()
rankfit_describe(man share/man/man1 rankfit.1)
rankfit_describe(bash share/bash-completion/completions rankfit)
rankfit_describe(zsh share/zsh/vendor-completions _rankfit)
