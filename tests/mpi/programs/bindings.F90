! One program for each of MPI's three Fortran bindings, chosen by -DBINDING=77, 90 or 2008.
#if BINDING == 2008
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module checks
#if BINDING == 2008
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  use iso_c_binding
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
  integer :: code, rank, ranks
  integer :: raised = 0, deleted = 0

contains
  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) print '(2a)', 'wrong: ', what
  end subroutine

  subroutine add_magnitudes(in, inout, count, datatype)
    integer :: count
    HANDLE(MPI_Datatype) :: datatype
#if BINDING == 2008
    type(c_ptr), value :: in, inout
    integer, pointer :: a(:), b(:)
    call c_f_pointer(in, a, [count])
    call c_f_pointer(inout, b, [count])
    b = abs(a) + abs(b)
#else
    integer :: in(count), inout(count)
    inout = abs(in) + abs(inout)
#endif
    call expect(datatype == MPI_INTEGER, 'the datatype of an operator')
  end subroutine

  subroutine note_error(comm, error)
    HANDLE(MPI_Comm) :: comm
    integer :: error
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(error, raised, code)
  end subroutine

  subroutine add_state(comm, key, state, in, out, keep, error)
    HANDLE(MPI_Comm) :: comm
    integer :: key, error
    integer(MPI_ADDRESS_KIND) :: state, in, out
    logical :: keep
    out = in + state
    keep = .true.
    error = MPI_SUCCESS
  end subroutine

  subroutine note_deletion(comm, key, value, state, error)
    HANDLE(MPI_Comm) :: comm
    integer :: key, error
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted = int(value)
    error = MPI_SUCCESS
  end subroutine

  subroutine check_reductions
    integer :: number
    logical :: flag
    complex(8) :: z
    double precision :: located(2)
    HANDLE(MPI_Op) :: op
    z = (1, -2)
    call MPI_Allreduce(MPI_IN_PLACE, z, 1, MPI_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD, code)
    call expect(z == ranks * (1, -2), 'a complex sum in place')
    flag = rank == 1
    call MPI_Allreduce(MPI_IN_PLACE, flag, 1, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD, code)
    call expect(flag .eqv. ranks > 1, 'a logical or')
    located = [-rank, rank]
    call MPI_Allreduce(MPI_IN_PLACE, located, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, &
                       MPI_COMM_WORLD, code)
    call expect(located(2) == ranks - 1, 'minloc')
    call MPI_Op_create(add_magnitudes, .true., op, code)
    number = -1
    call MPI_Allreduce(MPI_IN_PLACE, number, 1, MPI_INTEGER, op, MPI_COMM_WORLD, code)
    call expect(abs(number) == ranks, 'an operator')
    call MPI_Op_free(op, code)
  end subroutine

  subroutine check_messages
    character(5) :: word
    integer :: count
#if BINDING == 2008
    type(MPI_Status) :: status
#else
    integer :: status(MPI_STATUS_SIZE)
#endif
    call MPI_Sendrecv('abc', 3, MPI_CHARACTER, rank, 4, word, 5, MPI_CHARACTER, MPI_ANY_SOURCE, &
                      MPI_ANY_TAG, MPI_COMM_WORLD, status, code)
    call MPI_Get_count(status, MPI_CHARACTER, count, code)
    call expect(word(:count) == 'abc', 'a status')
    call MPI_Sendrecv('xyz', 3, MPI_CHARACTER, rank, 4, word, 5, MPI_CHARACTER, rank, 4, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, code)
    call expect(word(:3) == 'xyz', 'an ignored status')
  end subroutine

  subroutine check_arrays_of_handles
    integer :: index, got(max(ranks, 2)), ones(ranks), places(ranks), i
    integer(MPI_ADDRESS_KIND) :: addresses(1)
    integer, volatile :: far
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_Datatype) :: types(ranks), absolute, parts(1)
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(got, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, requests(2), code)
    call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, code)
    call expect(requests(2) == MPI_REQUEST_NULL, 'a request that has ended')
#ifndef OTHER_MPI
    call expect(index == 2, 'an index')  ! MPICH 4.0's mpi_f08 counts from 0
#endif
    types = MPI_INTEGER
    ones = 1
    places = [(4 * i, i = 0, ranks - 1)]
    call MPI_Alltoallw(ones * rank, ones, places, types, got, ones, places, types, MPI_COMM_WORLD, code)
    call expect(all(4 * got(:ranks) == places), 'a datatype for each rank')
    far = rank + 40
    call MPI_Get_address(far, addresses(1), code)
    call MPI_Type_create_struct(1, ones, addresses, types, absolute, code)
    call MPI_Type_commit(absolute, code)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, code)
    call MPI_Type_get_contents(absolute, 2, 1, 1, got, addresses, parts, code)
    call expect(far == 40 .and. parts(1) == MPI_INTEGER, 'absolute addresses')
    call MPI_Type_free(absolute, code)
  end subroutine

  subroutine check_strings
    character(8) :: text
    logical :: found
    HANDLE(MPI_Info) :: info
    call MPI_Info_create(info, code)
    call MPI_Info_set(info, ' key ', ' a b ', code)
    call MPI_Info_get(info, 'other', 8, text, found, code)
    call expect(.not. found, 'a missing value')
    call MPI_Info_get(info, 'key', 8, text, found, code)
    call expect(found .and. text == 'a b', 'a padded string')
    call MPI_Info_free(info, code)
  end subroutine

  subroutine check_callbacks
    integer :: key
    integer(MPI_ADDRESS_KIND) :: value, state = 2
    logical :: found
    HANDLE(MPI_Comm) :: copy
    HANDLE(MPI_Errhandler) :: handler
    call MPI_Comm_create_keyval(add_state, note_deletion, key, state, code)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 40_MPI_ADDRESS_KIND, code)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, code)
    call MPI_Comm_free(copy, code)
    call expect(deleted == 42, 'the callbacks of an attribute')
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, code)
    call expect(found .and. value == huge(0), 'MPI_TAG_UB')
    call MPI_Comm_create_errhandler(note_error, handler, code)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, code)
    call MPI_Send(key, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, code)
    call expect(raised == MPI_ERR_RANK, 'an error handler')
  end subroutine
end module

program bindings
  use checks
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: length
  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, code)
  call check_reductions
  call check_messages
  call check_arrays_of_handles
  call check_strings
  call check_callbacks
  call MPI_Get_library_version(version, length, code)
  length = index(version, 'Weft')
  if (rank == 0) print '(a, i2)', version(length:length + 3), ranks
  call MPI_Finalize(code)
end program
