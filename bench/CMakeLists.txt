foreach(mpi IN LISTS RANKFIT_MPIS)
  rankfit_mpi_program(${mpi} "${CMAKE_CURRENT_BINARY_DIR}/${mpi}/halo" halo.c -lm)
endforeach()
