! The same traps through Fortran, whose bindings reach attributes and callbacks past the C functions.
#ifdef F08
#define COMM type(MPI_Comm)
#define HANDLER type(MPI_Errhandler)
#else
#define COMM integer
#define HANDLER integer
#endif

module callbacks
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(MODULE)
  include 'mpif.h'
#endif
  integer :: calls = 0

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) print '(2a)', 'fault: ', what
  end subroutine

  subroutine note_copy(comm, key, extra, value, copy, is_copied, error)
    COMM :: comm
    integer :: key, error
    integer(MPI_ADDRESS_KIND) :: extra, value, copy
    logical :: is_copied
    call check(comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID, 'the copy callback')
    calls = calls + 1
    copy = value + extra
    is_copied = .true.
    error = MPI_SUCCESS
  end subroutine

  subroutine note_error(comm, code)
    COMM :: comm
    integer :: code
    call check(comm == MPI_COMM_WORLD .and. code /= MPI_SUCCESS, 'the error handler')
    calls = calls + 1
  end subroutine

end module

program traps
  use callbacks
  implicit none
  COMM :: copy
  HANDLER :: handler
  integer :: rank, other, key, error
  integer(MPI_ADDRESS_KIND) :: value
  logical :: is_found
  character(8) :: local

  call get_environment_variable('OMPI_COMM_WORLD_LOCAL_RANK', local)
  if (local == '') call get_environment_variable('MPI_LOCALRANKID', local)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)

  call MPI_Comm_create_keyval(note_copy, MPI_COMM_NULL_DELETE_FN, key, 1_MPI_ADDRESS_KIND, error)
  call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 41_MPI_ADDRESS_KIND, error)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  call MPI_Comm_rank(copy, other, error)
  call MPI_Comm_get_attr(copy, key, value, is_found, error)
  call check(other == rank .and. is_found .and. value == 42, 'the duplicate')
  call MPI_Comm_get_attr(copy, MPI_TAG_UB, value, is_found, error)
  call check(is_found .and. value >= 32767, 'the highest tag')
  call MPI_Comm_delete_attr(MPI_COMM_WORLD, key, error)
  call MPI_Comm_get_attr(MPI_COMM_WORLD, key, value, is_found, error)
  call check(.not. is_found, 'the deleted attribute')

  call MPI_Comm_create_errhandler(note_error, handler, error)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, error)
  call MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER, error)
  call check(calls == 2, 'the number of callbacks')

  print '(a,1x,i0)', trim(local), rank
  call MPI_Finalize(error)
end program
