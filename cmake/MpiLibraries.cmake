# Finds the MPI libraries to build a runtime for. Sets RANKFIT_MPIS to names such as "openmpi4;mpich4;abi1",
# and for each NAME: RANKFIT_MPI_<NAME>_COMPILER, _INCLUDE_DIR and _HEADER (mpi.h, preprocessed).

set(RANKFIT_MPICC "" CACHE STRING "MPI compiler wrappers to build a runtime for; by default, those on the PATH")

set(compilers ${RANKFIT_MPICC})
if(NOT compilers)
  foreach(name mpicc mpicc.openmpi mpicc.mpich mpicc_abi)
    find_program(found_${name} ${name} NO_CACHE)
    if(found_${name})
      list(APPEND compilers "${found_${name}}")
    endif()
  endforeach()
endif()

set(RANKFIT_MPIS "")
foreach(compiler IN LISTS compilers)
  # Some wrappers are tied to a C compiler that is not installed; the runtime is built by ours anyway.
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env "OMPI_CC=${CMAKE_C_COMPILER}" "MPICH_CC=${CMAKE_C_COMPILER}"
            "I_MPI_CC=${CMAKE_C_COMPILER}" "${compiler}" -E "${CMAKE_CURRENT_LIST_DIR}/mpi_probe.c"
    OUTPUT_VARIABLE header ERROR_VARIABLE complaint RESULT_VARIABLE status)
  if(NOT status EQUAL 0 OR NOT header MATCHES "\"([^\"\n]*)/mpi\\.h\"")
    if(RANKFIT_MPICC)
      message(FATAL_ERROR "${compiler} cannot find mpi.h: ${complaint}")
    endif()
    continue()
  endif()
  set(include_dir "${CMAKE_MATCH_1}")
  string(REGEX REPLACE "\n#[^\n]*" "" header "${header}")
  if(NOT header MATCHES "rankfit_mpi_is[ \n]+([a-z]+)[ \n\"]+([0-9]+)")
    if(NOT RANKFIT_MPICC AND compiler MATCHES "_abi$")
      continue()  # it has a draft of the standard ABI
    endif()
    message(FATAL_ERROR "${compiler} belongs to an MPI library with neither Open MPI's ABI, nor MPICH's, nor that of MPI 5")
  endif()
  set(name "${CMAKE_MATCH_1}${CMAKE_MATCH_2}")
  if(NOT name IN_LIST RANKFIT_MPIS)
    list(APPEND RANKFIT_MPIS ${name})
    set(RANKFIT_MPI_${name}_COMPILER "${compiler}")
    set(RANKFIT_MPI_${name}_INCLUDE_DIR "${include_dir}")
    set(RANKFIT_MPI_${name}_HEADER "${header}")
    message(STATUS "Runtime librankfit-${name}.so for ${compiler}")
  endif()
endforeach()
if(NOT RANKFIT_MPIS)
  message(FATAL_ERROR "No mpicc was found. Load your MPI module, install libopenmpi-dev, or set RANKFIT_MPICC.")
endif()

# Lets a target include that MPI's header, and what has been generated from it.
function(rankfit_mpi_headers target mpi)
  target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${mpi}" "${RANKFIT_MPI_${mpi}_INCLUDE_DIR}")
  if(mpi MATCHES "^abi")
    # MPICH has one mpi.h for both of its ABIs, and chooses by MPI_ABI.
    target_compile_definitions(${target} PRIVATE MPI_ABI RANKFIT_STANDARD_ABI)
  endif()
endfunction()

# rankfit_mpi_program(MPI OUTPUT SOURCE [flag...]): a C program, built by that MPI's own compiler wrapper.
function(rankfit_mpi_program mpi output source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  if(mpi MATCHES "^abi")
    # mpicc_abi does not record where its library is.
    cmake_path(REPLACE_FILENAME RANKFIT_MPI_${mpi}_INCLUDE_DIR lib OUTPUT_VARIABLE libraries)
    list(APPEND ARGN "-Wl,--enable-new-dtags,-rpath,${libraries}")
  endif()
  add_custom_command(
    OUTPUT "${output}" DEPENDS "${source}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E env "OMPI_CC=${CMAKE_C_COMPILER}" "MPICH_CC=${CMAKE_C_COMPILER}"
            "I_MPI_CC=${CMAKE_C_COMPILER}" "${RANKFIT_MPI_${mpi}_COMPILER}" -O2 -Wall -Wextra
            "${source}" -o "${output}" -Wl,--allow-shlib-undefined ${ARGN})
  file(RELATIVE_PATH target "${PROJECT_BINARY_DIR}" "${output}")
  string(MAKE_C_IDENTIFIER "${target}" target)
  add_custom_target(${target} ALL DEPENDS "${output}")
endfunction()
