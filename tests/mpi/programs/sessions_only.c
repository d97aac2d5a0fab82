/* Two libraries that use MPI one after the other, in a program that knows nothing of it. */
#include <mpi.h>
#include <stdio.h>

static int count_ranks(void) {
  int ranks = 1;
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Request request;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "counting", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Iallreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
  return ranks;
}

int main(void) {
  const int first = count_ranks();
  return printf("%d %d\n", first, count_ranks()) < 0;
}
