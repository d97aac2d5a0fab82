/* For programs that watch the memory that a node's ranks share. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUIRE(condition)                                         \
  if (!(condition)) {                                              \
    fprintf(stderr, "line %d: false: %s\n", __LINE__, #condition); \
    MPI_Abort(MPI_COMM_WORLD, 1);                                  \
  }

enum { mib = 1 << 20 };

/* The bytes that have pages in the node's file. */
static long shared_bytes(void) {
  long bytes = 0;
  for (int descriptor = 3; descriptor < 100 && bytes == 0; ++descriptor) {
    char path[32], target[64] = "";
    struct stat status;
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (readlink(path, target, sizeof target - 1) < 0 || !strstr(target, "memfd:weft")) continue;
    if (fstat(descriptor, &status) == 0) bytes = status.st_blocks * 512;
  }
  REQUIRE(bytes > 0);
  return bytes;
}
