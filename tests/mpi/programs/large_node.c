/* For many ranks on one node: all talk to all, in bursts with pauses between. Rank 0 prints how
 * many KiB of shared memory that has taken for each rank. */
#include <stdlib.h>

#include "node_memory.h"

enum { longest = 20000, burst = 12 };
static const int lengths[] = {1, 14, 300, 1500, 5000, longest};
static int rank, ranks;

static int length_of(int from, int to, int number) { return lengths[(from + 2 * to + number) % 6]; }
static int word_of(int from, int number, int index) { return from * 1000003 + number * 31 + index; }

/* Nobody receives before it has started all its sends, so the channels fill up. */
static void exchange_with(int distance) {
  static int outgoing[burst][longest], incoming[longest];
  const int to = (rank + distance) % ranks, from = (rank + ranks - distance) % ranks;
  MPI_Request sends[burst];
  for (int number = 0; number < burst; ++number) {
    const int length = length_of(rank, to, number);
    for (int i = 0; i < length; ++i) outgoing[number][i] = word_of(rank, number, i);
    MPI_Isend(outgoing[number], length, MPI_INT, to, 0, MPI_COMM_WORLD, &sends[number]);
  }
  for (int number = 0; number < burst; ++number) {
    MPI_Recv(incoming, longest, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < length_of(from, rank, number); ++i) {
      REQUIRE(incoming[i] == word_of(from, number, i));
    }
  }
  MPI_Waitall(burst, sends, MPI_STATUSES_IGNORE);
}

/* All senders contend for the chunks of a receiver that comes late. */
static void flood_first_rank(void) {
  static int words[longest];
  for (int number = 0; number < burst && rank != 0; ++number) {
    for (int i = 0; i < 2000; ++i) words[i] = word_of(rank, number, i);
    MPI_Send(words, 2000, MPI_INT, 0, number, MPI_COMM_WORLD);
  }
  if (rank == 0) usleep(100000);
  for (int left = burst * (ranks - 1); left > 0 && rank == 0; --left) {
    MPI_Status status;
    MPI_Recv(words, longest, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    REQUIRE(words[1999] == word_of(status.MPI_SOURCE, status.MPI_TAG, 1999));
  }
}

/* Meanwhile the receivers stop polling the channels of all other peers. */
static void talk_to_one(void) {
  for (int round = 0, word = rank; round < 3000 && (rank ^ 1) < ranks; ++round) {
    MPI_Sendrecv_replace(&word, 1, MPI_INT, rank ^ 1, 0, rank ^ 1, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  }
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int round = 0; round < 2; ++round) {
    for (int distance = 1; distance < ranks; ++distance) exchange_with(distance);
    MPI_Barrier(MPI_COMM_WORLD);
    flood_first_rank();
    MPI_Barrier(MPI_COMM_WORLD);
    talk_to_one();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("%ld\n", shared_bytes() / ranks >> 10);
  return MPI_Finalize();
}
