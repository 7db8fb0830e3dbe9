add_executable(rankfit
  assemble.cpp bind.cpp calibrate.cpp check.cpp command_line.cpp compare.cpp comparison.cpp describe.cpp diff.cpp
  doctor.cpp evaluate.cpp export.cpp features.cpp heat_map.cpp history.cpp history_text.cpp input.cpp
  input_options.cpp job_layout.cpp job_options.cpp junit.cpp launch_task.cpp machine_drawing.cpp machine_options.cpp
  main.cpp map.cpp map_summary.cpp map_task.cpp matrix_flags.cpp merge.cpp metrics_text.cpp openmp_settings.cpp
  placement_choice.cpp prediction_text.cpp profile.cpp progress.cpp report.cpp report_json.cpp report_mapping.cpp
  report_page.cpp report_text.cpp result_output.cpp run.cpp run_plan.cpp search_options.cpp stacks.cpp stacks_text.cpp
  start_plan.cpp survey.cpp table.cpp topology.cpp trial.cpp trial_file.cpp trial_results.cpp)
target_link_libraries(rankfit PRIVATE rankfit_analysis rankfit_emitters rankfit_format rankfit_launch rankfit_mapper rankfit_measure rankfit_page
                                      CLI11::CLI11)
list(JOIN RANKFIT_FOUND " " found)
target_compile_definitions(rankfit PRIVATE RANKFIT_VERSION="${PROJECT_VERSION}" RANKFIT_FOUND="${found}")
set_target_properties(rankfit PROPERTIES UNITY_BUILD_BATCH_SIZE 18 RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
rankfit_expose_headers(rankfit)
rankfit_warnings(rankfit)
rankfit_sanitize(rankfit)
rankfit_compile_quickly(rankfit)
foreach(mpi IN LISTS RANKFIT_MPIS)
  add_dependencies(rankfit rankfit-${mpi})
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
