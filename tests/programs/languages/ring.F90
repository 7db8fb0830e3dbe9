! Every program in this folder does the same on 2 ranks: rank 0 sends 3 doubles, then 2 integers twice through
! a persistent request; both enter a barrier and a reduction in place.
program ring
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
#elif defined(MODULE)
  use mpi
  implicit none
  integer :: request
#else
  implicit none
  include 'mpif.h'
  integer :: request
#endif
  integer :: rank, error, i, numbers(2)
  double precision :: values(3)

  values = 1
  numbers = 1
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Send(values, 3, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
    call MPI_Send_init(numbers, 2, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request, error)
  else
    call MPI_Recv(values, 3, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Recv_init(numbers, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, request, error)
  end if
  do i = 1, 2
    call MPI_Start(request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end do
  call MPI_Request_free(request, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Allreduce(MPI_IN_PLACE, values, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  if (any(values /= 2)) stop 1
end program
