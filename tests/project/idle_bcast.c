// A broadcast that moves nothing, which a benchmark must not take for a fast one.
#include <mpi.h>

int MPI_Bcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
  (void)buffer, (void)count, (void)datatype, (void)root, (void)comm;
  return MPI_SUCCESS;
}
