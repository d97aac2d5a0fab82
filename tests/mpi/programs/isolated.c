/* Exchanges long private buffers, and prints whether they arrived. All ranks but the first have
 * the file in argv[1] open, for reading, under every low descriptor. With a second argument a rank
 * gives up its capabilities and is not dumpable, as a setgid program is not. */
#include <fcntl.h>
#include <linux/capability.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { length = 1 << 20 };
static char outgoing[length], incoming[length];

int main(int argc, char** argv) {
  const char* const place = getenv("PMI_RANK");
  for (int count = 0; place != NULL && strcmp(place, "0") != 0 && count < 32; ++count) {
    if (open(argv[1], O_RDONLY) < 0) return 2;
  }
  if (argc > 2) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    const struct __user_cap_data_struct none[2] = {{0}};
    if (syscall(SYS_capset, &header, none) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0) return 2;
  }
  int rank = 0, size = 0, wrong = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int previous = (rank + size - 1) % size;
  for (int round = 0; round < 4; ++round) {
    if (round % size == rank) usleep(10000); /* the others fall asleep */
    memset(outgoing, rank + round, length);
    MPI_Sendrecv(outgoing, length, MPI_CHAR, (rank + 1) % size, 0, incoming, length, MPI_CHAR,
                 previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    wrong += incoming[0] != previous + round || incoming[length - 1] != previous + round;
  }
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks, %d wrong\n", size, wrong);
  return MPI_Finalize();
}
