// An MPI program that opens plug_in.cpp as Python would. With an argument, the plug-in joins first.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int main(int count, char** words) {
  (void)words;
  void* const plug_in = dlopen("./plug_in.so", RTLD_NOW | RTLD_LOCAL);
  if (plug_in == NULL) return puts(dlerror());
  void (*const join)(void) = dlsym(plug_in, "join");
  void (*const leave)(void) = dlsym(plug_in, "leave");
  int (*const sum_of_received)(void) = dlsym(plug_in, "sum_of_received");

  if (count > 1) join();
  MPI_Init(NULL, NULL);
  if (count == 1) join();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int number = 10 + rank;
  MPI_Send(&number, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD);
  printf("%d\n", sum_of_received());
  leave();
  return MPI_Finalize();
}
