/* Has callgrind count the instructions of rank 0 in an 8-byte send, receive and allreduce, 20 times
 * each. Rank 0 comes late to each call, so in most of them it has nothing to wait for. */
#include <mpi.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#define COUNT(name, call)          \
  do {                             \
    usleep(5000);                  \
    CALLGRIND_TOGGLE_COLLECT;      \
    call;                          \
    CALLGRIND_TOGGLE_COLLECT;      \
    CALLGRIND_DUMP_STATS_AT(name); \
  } while (0)

int main(void) {
  int rank = 0;
  double value = 1, sum = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int round = 0; round < 20 && rank == 0; ++round) {
    COUNT("send", MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD));
    COUNT("receive", MPI_Recv(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    COUNT("allreduce", MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  }
  for (int round = 0; round < 20 && rank == 1; ++round) {
    MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
