! Array sections as the buffers of mpi_f08, on two ranks.
program sections
  use mpi_f08
  implicit none
  integer :: rank, peer, i, code, class
  integer, asynchronous :: own(6, 5), got(6, 5), wanted(6, 5), line(12)
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: statuses(2)
  type(MPI_Win) :: window

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  peer = 1 - rank
  own = numbers_of(rank)
  call expect(MPI_SUBARRAYS_SUPPORTED, 'the constant')

  ! Seven of nine elements, into a section of another shape that runs backwards.
  call clear
  call MPI_Irecv(got(6:1:-2, 2:4), 8, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(1))
  call MPI_Isend(own(2:4, ::2), 7, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(2))
  call MPI_Waitall(2, requests, statuses)
  wanted(6:1:-2, 2:4) = reshape([2, 3, 4, 14, 15, 16, 26] + 100 * peer, [3, 3], [0])
  call MPI_Get_count(statuses(1), MPI_INTEGER, i)
  call expect(all(got == wanted) .and. i == 7, 'a message')

  ! Each item spans two elements.
  call clear
  call MPI_Irecv(got(1, :4), 2, MPI_2INTEGER, peer, 0, MPI_COMM_WORLD, requests(1))
  call MPI_Isend(own(3, :), 2, MPI_2INTEGER, peer, 0, MPI_COMM_WORLD, requests(2))
  call MPI_Request_free(requests(2))
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
  wanted(1, :4) = [3, 9, 15, 21] + 100 * peer
  call expect(all(got == wanted), 'pairs')

  call clear
  call MPI_Iallgather(own(1, 1:2), 2, MPI_INTEGER, got(2, 2:5), 2, MPI_INTEGER, MPI_COMM_WORLD, &
                      requests(1))
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
  wanted(2, 2:5) = [1, 7, 101, 107]
  call expect(all(got == wanted) .and. requests(1) == MPI_REQUEST_NULL, 'a nonblocking collective')

  call clear
  call MPI_Allreduce_init(own(5, :), got(::2, 1), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                          MPI_INFO_NULL, requests(1))
  do i = 1, 2
    own(5, :) = i * [1, 2, 3, 4, 5]
    call MPI_Start(requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    wanted(::2, 1) = i * [2, 4, 6]
    call expect(all(got == wanted), 'a persistent collective')
  end do
  call MPI_Request_free(requests(1))

  own = numbers_of(rank)
  call MPI_Allreduce(MPI_IN_PLACE, own(1, :), 5_MPI_COUNT_KIND, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
  call expect(all(own(1, :) == [101, 107, 113, 119, 125]) .and. own(2, 1) == 2 + 100 * rank, &
              'a blocking collective')

  line = 0
  call MPI_Win_create(line, 48_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
  call MPI_Win_fence(0, window)
  call MPI_Put(own(2, :), 5, MPI_INTEGER, peer, 0_MPI_ADDRESS_KIND, 5, MPI_INTEGER, window)
  call MPI_Win_fence(0, window)
  call expect(all(line(:5) == [2, 8, 14, 20, 26] + 100 * peer), 'a put')
  call MPI_Win_free(window)

  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  call MPI_Send(own(1, :), 6, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, code)
  call MPI_Error_class(code, class)
  call expect(class == MPI_ERR_BUFFER, 'a count beyond the section')
  call MPI_Buffer_attach(line(::2), 24, code)
  call MPI_Error_class(code, class)
  call expect(class == MPI_ERR_BUFFER, 'a section that would have to last')

  print '(a)', 'checked'
  call MPI_Finalize()

contains
  function numbers_of(owner)
    integer :: owner, numbers_of(6, 5), k
    numbers_of = reshape([(k + 100 * owner, k = 1, 30)], [6, 5])
  end function

  subroutine clear
    got = 0
    wanted = 0
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) print '(2a)', 'wrong: ', what
  end subroutine
end program
