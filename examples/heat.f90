! Heat spreads from the hot edge of a plate, whose rows are dealt out in blocks. A row is an array
! section with gaps, and is sent as it is.
!
!   weftfort heat.f90 -o heat && weft run -n 4 ./heat
program heat
  use mpi_f08
  implicit none
  integer, parameter :: side = 96, steps = 2000
  real(8), allocatable, asynchronous :: plate(:, :)
  real(8) :: total
  integer :: rank, ranks, above, below, rows, step
  type(MPI_Request) :: halo(4)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (ranks > side) error stop 'there are more ranks than rows'
  above = merge(rank - 1, MPI_PROC_NULL, rank > 0)
  below = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
  rows = (rank + 1) * side / ranks - rank * side / ranks
  allocate (plate(0:rows + 1, 0:side + 1), source=0d0)
  if (rank == 0) plate(0, :) = 100

  do step = 1, steps
    call MPI_Irecv(plate(0, 1:side), side, MPI_REAL8, above, 0, MPI_COMM_WORLD, halo(1))
    call MPI_Irecv(plate(rows + 1, 1:side), side, MPI_REAL8, below, 0, MPI_COMM_WORLD, halo(2))
    call MPI_Isend(plate(1, 1:side), side, MPI_REAL8, above, 0, MPI_COMM_WORLD, halo(3))
    call MPI_Isend(plate(rows, 1:side), side, MPI_REAL8, below, 0, MPI_COMM_WORLD, halo(4))
    call MPI_Waitall(4, halo, MPI_STATUSES_IGNORE)
    plate(1:rows, 1:side) = (plate(:rows - 1, 1:side) + plate(2:, 1:side) &
                             + plate(1:rows, :side - 1) + plate(1:rows, 2:)) / 4
  end do

  call MPI_Reduce(sum(plate(1:rows, 1:side)), total, 1, MPI_REAL8, MPI_SUM, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(a, f0.6)', 'mean temperature ', total / side**2
  call MPI_Finalize()
end program
