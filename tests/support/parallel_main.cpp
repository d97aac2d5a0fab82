#include <gtest/gtest.h>
#include <mpi.h>

#include "support/rank_runner.hpp"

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
