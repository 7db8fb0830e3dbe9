include(calls.cmake)
include("${PROJECT_SOURCE_DIR}/cmake/OldGlibc.cmake")

function(rankfit_runtime_settings target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
  # It runs inside every MPI call of the user's job, so it is optimised in every build type.
  target_compile_options(${target} PRIVATE -O2 -fno-plt -ftls-model=initial-exec)
  rankfit_expose_headers(${target})
  rankfit_warnings(${target})
endfunction()

# Compiles its sources in a batch after all, but for those that replace functions of another library.
function(rankfit_batch target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" BUT)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
  set_source_files_properties(${arg_BUT} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Neither libmpi nor the shared libstdc++ is linked: the job must get the versions that it would get alone.
function(rankfit_runtime_library target)
  rankfit_runtime_settings(${target})
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:-z,defs LINKER:-z,now LINKER:--gc-sections)
  target_link_libraries(${target} PRIVATE rankfit_old_glibc rankfit_glibc_additions)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${RANKFIT_RUNTIME_DIR}" INSTALL_RPATH_USE_LINK_PATH OFF)
  install(TARGETS ${target} DESTINATION ${RANKFIT_RUNTIME_DIR})
endfunction()

# Gives a library a version script, in which @rankfit_io_symbols@ stands for the wrappers of io/.
function(rankfit_exports target script)
  set(rankfit_io_symbols "open; open64; __open_2; __open64_2; openat; openat64; __openat_2; __openat64_2; creat; creat64;
    fopen; fopen64; freopen; freopen64; close; fclose; pclose; closedir; dup2; dup3;
    read; __read_chk; pread; pread64; __pread_chk; __pread64_chk; readv; preadv; preadv64;
    write; pwrite; pwrite64; writev; pwritev; pwritev64; fsync; fdatasync;
    fread; fread_unlocked; __fread_chk; fgets; __fgets_chk; getline; __getdelim; __isoc*scanf;
    fwrite; fwrite_unlocked; fputs; puts; fflush;
    printf; vprintf; fprintf; vfprintf; __printf_chk; __fprintf_chk; __vfprintf_chk;")
  set(configured "${CMAKE_CURRENT_BINARY_DIR}/${script}")
  configure_file(${script} "${configured}" @ONLY)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${configured}")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${configured}")
endfunction()

add_library(rankfit_glibc_additions OBJECT system/old_glibc.cpp)
rankfit_runtime_settings(rankfit_glibc_additions)

# These have no state of their own, so each library may have a copy.
add_library(rankfit_runtime_tools STATIC recording/part_file.cpp resources/probe.cpp system/loaded_objects.cpp
  system/process.cpp system/redirection.cpp system/symbols.cpp)
target_link_libraries(rankfit_runtime_tools PUBLIC rankfit_parts ${CMAKE_DL_LIBS} pthread rt)
rankfit_runtime_settings(rankfit_runtime_tools)

# What any library that wraps MPI does as it is loaded.
add_library(rankfit_preload_start OBJECT system/hidden_launcher.cpp system/weak_references.cpp)
target_link_libraries(rankfit_preload_start PUBLIC rankfit_runtime_tools)
rankfit_runtime_settings(rankfit_preload_start)

# What does not depend on the MPI library is compiled once.
add_library(rankfit_runtime_common OBJECT
  counting/call_timer.cpp counting/event_log.cpp counting/phases.cpp counting/sampler.cpp counting/statistics.cpp
  gpu/gpu_libraries.cpp gpu/gpu_use.cpp gpu/nccl_counts.cpp
  io/io_counts.cpp io/local_disks.cpp io/open_calls.cpp io/opened_files.cpp io/posix_calls.cpp io/stdio_calls.cpp
  recording/event_records.cpp recording/periodic_thread.cpp recording/recording.cpp recording/records.cpp
  recording/settings.cpp recording/stack_service.cpp
  resources/affinity.cpp resources/counters.cpp system/exit_handlers.cpp)
target_link_libraries(rankfit_runtime_common PUBLIC rankfit_runtime_tools)
rankfit_runtime_settings(rankfit_runtime_common)
rankfit_batch(rankfit_runtime_common BUT io/open_calls.cpp io/posix_calls.cpp io/stdio_calls.cpp system/exit_handlers.cpp)

foreach(mpi IN LISTS RANKFIT_MPIS)
  set(target rankfit-${mpi})
  rankfit_write_calls("${RANKFIT_MPI_${mpi}_HEADER}" "${CMAKE_CURRENT_BINARY_DIR}/${mpi}/calls.inc")
  add_library(${target} SHARED
    mpi/collectives.cpp mpi/completions.cpp mpi/files.cpp mpi/lifetime.cpp mpi/mpi_state.cpp mpi/one_sided.cpp
    mpi/peer_group.cpp mpi/persistent.cpp mpi/recorder.cpp mpi/topologies.cpp mpi/wrappers.cpp)
  add_dependencies(${target} rankfit-probe)
  rankfit_runtime_library(${target})
  rankfit_batch(${target} BUT mpi/wrappers.cpp)
  rankfit_mpi_headers(${target} ${mpi})
  target_link_libraries(${target} PRIVATE rankfit_runtime_common rankfit_preload_start)
  rankfit_exports(${target} exports.map)
endforeach()

configure_file(rankfit.h "${PROJECT_BINARY_DIR}/include/rankfit.h" COPYONLY)
install(FILES rankfit.h DESTINATION include)
