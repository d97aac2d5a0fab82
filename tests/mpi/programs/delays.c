/* Jobs with a known profile. The argument names one. The tests find lines by their comments. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { long_count = 1 << 20 };
static double data[long_count], results[long_count];
static int rank, size;

static void dawdle_on(int straggler) {
  if (rank == straggler) usleep(300000);
}

static void straggler(void) {
  dawdle_on(size - 2);
  MPI_Allreduce(data, results, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* sum */
}

/* Each kind of wait has a straggler of its own. */
static void messages(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  int index = 0;
  dawdle_on(1);
  if (rank == 1) MPI_Send(data, 3, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD); /* short send */
  if (rank == 0) {
    MPI_Irecv(data, 100, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE); /* any */
  }
  if (rank == 0) MPI_Send(data, long_count, MPI_DOUBLE, 2, 0, MPI_COMM_WORLD); /* long send */
  if (rank == 2) {
    dawdle_on(2);
    dawdle_on(2);
    MPI_Recv(data, long_count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* receive */
  }
}

/* So many that most go untimed. One of those has to wait. */
static void short_calls(void) {
  for (int round = 0; round < 5000; ++round) {
    if (round == 4000) dawdle_on(1);
    MPI_Allreduce(data, results, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* loop */
  }
}

static void overlap(void) {
  MPI_Request request;
  MPI_Iallreduce(data, results, long_count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
  usleep(300000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void files(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * 8000, data, 1000, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, rank * 8000, data, 10, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void deadlock(void) {
  const int next = (rank + 1) % size;
  MPI_Recv(data, 1, MPI_DOUBLE, next, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* stuck */
}

static void mismatch(void) { MPI_Bcast(data, 1, MPI_DOUBLE, rank, MPI_COMM_WORLD); }

/* Rank 1 never comes. */
static void hang(void) {
  MPI_Allreduce(data, results, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  dawdle_on(1);
  if (rank == 1) puts("hanging");
  while (rank == 1) pause();
  MPI_Barrier(MPI_COMM_WORLD); /* barrier */
}

static void loss(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) raise(SIGKILL);
}

static const char* action_of_sigterm(void) {
  struct sigaction action;
  sigaction(SIGTERM, NULL, &action);
  return action.sa_handler == SIG_DFL ? "default" : action.sa_handler == _exit ? "own" : "other";
}

int main(int count, char** words) {
  const char* const job = count > 1 ? words[1] : "";
  if (strcmp(job, "own_handler") == 0) signal(SIGTERM, _exit);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
#define JOB(name) \
  if (strcmp(job, #name) == 0) name()
  JOB(straggler);
  JOB(messages);
  JOB(short_calls);
  JOB(overlap);
  JOB(files);
  JOB(deadlock);
  JOB(mismatch);
  JOB(hang);
  JOB(loss);
  const char* const during = action_of_sigterm();
  MPI_Finalize();
  if (strstr(job, "handler") != NULL) printf("%s %s\n", during, action_of_sigterm());
  return 0;
}
