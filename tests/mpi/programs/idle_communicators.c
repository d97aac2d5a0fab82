/* Communicators that fall idle give their banks' pages back, and freed ones pass their banks on.
 * Both go on giving right results. */
#include "node_memory.h"

enum { communicators = 16, length = 600000 };
static int rank, ranks;

static void sum_on(MPI_Comm comm, int count, int seed) {
  static int words[length];
  for (int i = 0; i < count; ++i) words[i] = seed + i + rank;
  MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_INT, MPI_SUM, comm);
  for (int i = 0; i < count; ++i) REQUIRE(words[i] == ranks * (seed + i) + ranks * (ranks - 1) / 2);
}

static long settled_bytes(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  const long bytes = shared_bytes();
  MPI_Barrier(MPI_COMM_WORLD);
  return bytes;
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const long at_first = settled_bytes();
  MPI_Comm comms[communicators];
  for (int i = 0; i < communicators; ++i) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < communicators; ++i) sum_on(comms[i], length, round + i);
    REQUIRE(settled_bytes() > at_first + ranks * mib);
    /* A communicator that came back is kept for twice as long as it was away. */
    for (int call = 0; call < 15000 << 3 * round; ++call) sum_on(MPI_COMM_WORLD, 1, call);
    REQUIRE(settled_bytes() < at_first + ranks * mib);
  }
  /* The ranks' spare banks differ, since they free in different orders. */
  for (int i = 0; i < communicators; ++i) MPI_Comm_free(&comms[(i + 5 * rank) % communicators]);
  for (int round = 0; round < 200; ++round) {
    MPI_Comm_split(MPI_COMM_WORLD, 0, round % 3 == 0 ? -rank : rank, comms);
    sum_on(comms[0], round % 20 == 0 ? length : 1 + round, round);
    MPI_Comm_free(comms);
  }
  REQUIRE(settled_bytes() < at_first + 4L * ranks * mib);
  return MPI_Finalize();
}
