/* A profiling tool, to be preloaded. It says how often it has seen each of a few functions. */
#include <mpi.h>
#include <stdio.h>

static int sends, receives, barriers, allreduces, waits;

int MPI_Isend(const void* buf, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++sends;
  return PMPI_Isend(buf, count, type, to, tag, comm, request);
}

int MPI_Recv(void* buf, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status* status) {
  ++receives;
  return PMPI_Recv(buf, count, type, from, tag, comm, status);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  ++waits;
  return PMPI_Wait(request, status);
}

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++allreduces;
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Finalize(void) {
  const int code = PMPI_Finalize();
  printf("%d %d %d %d %d\n", sends, receives, waits, barriers, allreduces);
  return code;
}
