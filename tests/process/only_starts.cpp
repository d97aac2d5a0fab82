// Starts, and prints its job's size, and how much memory it has touched and mapped.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>

#include "support/process_status.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  MPI_Init(nullptr, nullptr);
  MPI_Comm copy{};
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  int size = 0;
  MPI_Comm_size(copy, &size);
  using weft::test::status_bytes;
  std::printf("%d %zu %zu\n", size, status_bytes("RssAnon") + status_bytes("RssShmem"),
              status_bytes("VmData"));
  std::fflush(stdout);
  std::_Exit(0);
}
