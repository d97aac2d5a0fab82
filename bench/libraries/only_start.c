// Joins a job, meets the others, and prints the most resident memory that a rank has had.
// It is C, so that it loads nothing but what the MPI library needs.
#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>

int main(int count, char** words) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Barrier(MPI_COMM_WORLD);

  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const double own = (double)usage.ru_maxrss / 1024;
  double most = 0;
  MPI_Reduce(&own, &most, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("resident_MiB %d %.2f\n", ranks, most);
  MPI_Finalize();
  return 0;
}
