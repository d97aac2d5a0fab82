// An MPI job that checks every byte it moves. Rank 0 then prints the job's shape, such as
// `6 ranks, 3 nodes, 1 CPU a rank`. With the argument `abort`, the last rank aborts with 7.
// With `endless` it goes on until it fails, and with `mismatch` the last rank names another root.
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { longest = 1 << 19 };  // in ints: far past any eager limit

static int rank, size;
static int sent[longest], received[longest];

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "rank %d: wrong %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 2);
}

static int item(int owner, int index) { return owner * 1009 + index; }

/// Each rank sends to every rank, and receives by wildcards.
static void check_messages(int count) {
  for (int distance = 0; distance < size; ++distance) {
    const int source = (rank + size - distance) % size;
    MPI_Status status;
    MPI_Sendrecv(sent, count, MPI_INT, (rank + distance) % size, rank, received, longest, MPI_INT,
                 MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    int arrived = 0;
    MPI_Get_count(&status, MPI_INT, &arrived);
    require(status.MPI_SOURCE == source && status.MPI_TAG == source && arrived == count, "status");
    for (int i = 0; i < count; ++i) require(received[i] == item(source, i), "message");
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

static void check_collectives(int count) {
  MPI_Allreduce(sent, received, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int i = 0; i < count; ++i) {
    require(received[i] == item(size * (size - 1) / 2, size * i), "sum");
  }

  MPI_Bcast(rank == size - 1 ? sent : received, count, MPI_INT, size - 1, MPI_COMM_WORLD);
  for (int i = 0; rank != size - 1 && i < count; ++i) {
    require(received[i] == item(size - 1, i), "broadcast");
  }

  const int block = count / size;
  MPI_Alltoall(sent, block, MPI_INT, received, block, MPI_INT, MPI_COMM_WORLD);
  for (int i = 0; i < block * size; ++i) {
    require(received[i] == item(i / block, rank * block + i % block), "alltoall");
  }
}

static int combined(int value, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation, MPI_COMM_WORLD);
  return value;
}

static void print_shape(void) {
  MPI_Comm node;
  int rank_in_node = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank_in_node);
  MPI_Comm_free(&node);
  cpu_set_t allowed;
  require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "affinity");

  const int nodes = combined(rank_in_node == 0, MPI_SUM);
  const int cpus = combined(CPU_COUNT(&allowed), MPI_MAX);
  if (rank == 0) printf("%d ranks, %d nodes, %d CPU a rank\n", size, nodes, cpus);
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(library, &length);
  require(strstr(library, "Weft") != NULL, "MPI library");
  if (count > 1 && strcmp(words[1], "abort") == 0 && rank == size - 1) {
    puts("the last rank aborts");
    MPI_Abort(MPI_COMM_WORLD, 7);
  }

  for (int i = 0; i < longest; ++i) sent[i] = item(rank, i);
  for (int items = 2; items <= longest; items *= 64) {
    check_messages(items);
    check_collectives(items);
  }
  print_shape();
  fflush(stdout);
  while (count > 1 && strcmp(words[1], "endless") == 0) check_collectives(1024);
  if (count > 1 && strcmp(words[1], "mismatch") == 0) {
    MPI_Bcast(sent, 1, MPI_INT, rank == size - 1, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
