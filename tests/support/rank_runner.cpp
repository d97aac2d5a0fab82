#include "support/rank_runner.hpp"

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

namespace weft::test {
namespace {

class RankListener : public ::testing::EmptyTestEventListener {
 public:
  explicit RankListener(int rank) : rank_{rank} {}

  void OnTestStart(const ::testing::TestInfo& test) override { test_ = test.name(); }

  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::printf("rank %d fails %s at %s:%d\n%s\n", rank_, test_,
                result.file_name() != nullptr ? result.file_name() : "?", result.line_number(),
                result.message());
    std::fflush(stdout);
    if (result.fatally_failed()) std::_Exit(EXIT_FAILURE);
  }

 private:
  int rank_;
  const char* test_ = "";
};

}  // namespace

int run_tests_as_rank(int rank) {
  ::testing::TestEventListeners& listeners = ::testing::UnitTest::GetInstance()->listeners();
  if (rank != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new RankListener{rank});
  return RUN_ALL_TESTS();
}

}  // namespace weft::test
