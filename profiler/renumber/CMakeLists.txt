include(calls.cmake)

# The planner speaks it too.
add_library(rankfit_renumber_protocol STATIC protocol.cpp scripts.cpp)
target_link_libraries(rankfit_renumber_protocol PRIVATE rankfit_runtime_tools)
rankfit_runtime_settings(rankfit_renumber_protocol)

add_library(rankfit_renumber_agreement STATIC agreement.cpp)
target_link_libraries(rankfit_renumber_agreement PUBLIC rankfit_renumber_protocol)
rankfit_runtime_settings(rankfit_renumber_agreement)

# What does not depend on the MPI library is compiled once.
add_library(rankfit_renumber_common OBJECT audit.cpp launcher_rank.cpp)
target_link_libraries(rankfit_renumber_common PUBLIC rankfit_renumber_agreement rankfit_runtime_tools)
rankfit_runtime_settings(rankfit_renumber_common)

foreach(mpi IN LISTS RANKFIT_MPIS)
  set(target rankfit-renumber-${mpi})
  rankfit_write_renumber_calls("${RANKFIT_MPI_${mpi}_HEADER}" "${CMAKE_CURRENT_BINARY_DIR}/${mpi}/renumber_calls.inc")
  add_library(${target} SHARED collectives.cpp lifetime.cpp world.cpp wrappers.cpp)
  rankfit_runtime_library(${target})
  rankfit_batch(${target} BUT wrappers.cpp)
  rankfit_mpi_headers(${target} ${mpi})
  target_link_libraries(${target} PRIVATE rankfit_renumber_common rankfit_preload_start)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endforeach()
