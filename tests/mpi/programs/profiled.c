/* Calls each function of counting_tool.c once, among calls that could be built from them. */
#include <mpi.h>

int main(void) {
  int rank = 0;
  int value = 0;
  void* memory = 0;
  MPI_Comm copy;
  MPI_Request request;
  MPI_Win window;
  MPI_Init(0, 0);
  MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &copy);
  MPI_Comm_rank(copy, &rank);
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, copy, (void*)&memory, &window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, rank, 0, rank, 0, copy, MPI_STATUS_IGNORE);
  MPI_Allreduce_c(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, copy);

  MPI_Isend(&rank, 1, MPI_INT, rank, 0, copy, &request);
  MPI_Recv(&value, 1, MPI_INT, rank, 0, copy, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(copy);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, copy);
  MPI_Comm_free(&copy);
  return MPI_Finalize();
}
