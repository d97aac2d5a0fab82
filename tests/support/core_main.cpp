#include <gtest/gtest.h>

#include "comm/job.hpp"
#include "runtime/membership.hpp"
#include "support/rank_runner.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  weft::impl::join_job(weft::impl::Callers::concurrent);
  const int status = weft::test::run_tests_as_rank(weft::impl::own_process());
  weft::impl::leave_job();
  return status;
}
