! Opens its input and its output alike, for both reading and writing, as Fortran does by default.
program opens_files
  use mpi
  implicit none
  integer :: error, rank, value
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    open (10, file='INCAR')
    read (10, *) value
    close (10)
    open (11, file='OUTCAR')
    write (11, *) value
    close (11)
    open (12, file='OSZICAR')
    write (12, *) value
    flush (12)
  end if
  call MPI_Finalize(error)
end program opens_files
