# Libraries that play the parts of NCCL, CUDA and CUPTI, each under the real one's name.
function(rankfit_stand_in name version folder)
  add_library(${name}_stand_in SHARED ${name}_stand_in.cpp)
  target_include_directories(${name}_stand_in PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_stand_in PRIVATE pthread ${CMAKE_DL_LIBS} ${ARGN})
  target_compile_options(${name}_stand_in PRIVATE -O2)
  set_target_properties(${name}_stand_in PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} EXPORT_COMPILE_COMMANDS OFF
                        UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/${folder}")
endfunction()

rankfit_stand_in(nccl 2 stand-ins)
rankfit_stand_in(cuda 1 stand-ins)
rankfit_stand_in(cupti 13 stand-ins/cupti cuda_stand_in)
