#include <gtest/gtest.h>
#include <mpi.h>
#include <unistd.h>

#include "support/rank_runner.hpp"

namespace {
const pid_t rank_process = ::getpid();
}

// A forked child has lost the other threads. A search for leaks there would report what only they
// point to, or wait forever for an allocator lock that one of them held.
extern "C" [[gnu::visibility("default")]] int __lsan_is_turned_off() {
  return ::getpid() == rank_process ? 0 : 1;
}

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int status = weft::test::run_tests_as_rank(rank);
  MPI_Finalize();
  return status;
}
