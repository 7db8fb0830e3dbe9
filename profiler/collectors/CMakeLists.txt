# What the collectors share, and a library for each. One whose header is missing is left out.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(STATUS "Stacks and the collectors are for x86-64 and AArch64 only")
  return()
endif()
find_path(libunwind_INCLUDE_DIR libunwind-${CMAKE_SYSTEM_PROCESSOR}.h)
find_library(libunwind_LIBRARY unwind-${CMAKE_SYSTEM_PROCESSOR})
if(NOT libunwind_INCLUDE_DIR OR NOT libunwind_LIBRARY OR libunwind IN_LIST RANKFIT_WITHOUT)
  message(STATUS "libunwind was not found: there will be no stacks and no collectors")
  return()
endif()

function(rankfit_collector_library name)
  add_library(rankfit-${name} SHARED ${ARGN})
  rankfit_runtime_library(rankfit-${name})
  set_property(GLOBAL APPEND PROPERTY rankfit_collectors rankfit-${name})
endfunction()

rankfit_collector_library(collectors
  common/collector.cpp common/frequent_calls.cpp common/modules.cpp
  common/paths.cpp common/non_mpi.cpp common/python_frames.cpp
  common/thread_stacks.cpp common/threads.cpp common/unwinder.cpp)
target_link_libraries(rankfit-collectors PRIVATE rankfit_runtime_common)
target_include_directories(rankfit-collectors SYSTEM PRIVATE "${libunwind_INCLUDE_DIR}")
file(REAL_PATH "${libunwind_LIBRARY}" libunwind_path)
target_compile_definitions(rankfit-collectors PRIVATE RANKFIT_LIBUNWIND="${libunwind_path}")
target_compile_options(rankfit-collectors PRIVATE -fno-semantic-interposition)
rankfit_exports(rankfit-collectors core.map)
set_target_properties(rankfit-collectors PROPERTIES CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN ON)

# The C++ library is not exported, so a collector shows the program nothing but its entry points.
function(rankfit_collector name)
  rankfit_collector_library(${name} ${ARGN})
  target_link_libraries(rankfit-${name} PRIVATE rankfit-collectors rankfit_runtime_tools)
  # Their static tables are too large for Clang's usual limit.
  target_compile_options(rankfit-${name} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fconstexpr-steps=100000000>)
  target_link_options(rankfit-${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(rankfit-${name} PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
endfunction()

rankfit_collector(samples samples/blocking_calls.cpp samples/sampling.cpp)
rankfit_collector(locks locks/lock_calls.cpp locks/locks.cpp)
rankfit_collector(io io/io.cpp)
rankfit_collector(trace trace/trace.cpp)
rankfit_collector(cuda cuda/activities.cpp cuda/calls.cpp cuda/cuda.cpp cuda/cupti.cpp cuda/idle_time.cpp ../runtime/gpu/gpu_use.cpp)

# These headers lie among a compiler's own, which must not hide those of ours.
function(rankfit_collector_if_found name header)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=include OUTPUT_VARIABLE own OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(GLOB llvm /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
  find_file(${name}_HEADER ${header} HINTS "${own}" ${llvm} NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${name}_HEADER)
    message(STATUS "${header} was not found: there will be no collector '${name}'")
    return()
  endif()
  rankfit_collector(${name} regions/${name}.cpp)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/headers")
  cmake_path(GET ${name}_HEADER PARENT_PATH folder)
  foreach(file ${header} ${ARGN})
    file(CREATE_LINK "${folder}/${file}" "${CMAKE_CURRENT_BINARY_DIR}/headers/${file}" SYMBOLIC)
  endforeach()
  target_include_directories(rankfit-${name} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/headers")
endfunction()

rankfit_collector_if_found(openmp omp-tools.h)
rankfit_collector_if_found(openacc acc_prof.h openacc.h)
