#include "endpoint/burst.hpp"

#include <gtest/gtest.h>

#include <string>
#include <thread>

namespace weft::impl {
namespace {

class Bursts : public testing::Test {
 protected:
  /// So many sends and then a poll. Gives `h` for each that was held back.
  std::string send(int count) {
    std::string held;
    for (int sent = 0; sent < count; ++sent) held += burst.holds_back(polls) ? 'h' : '-';
    ++polls;
    return held;
  }

  Burst burst;
  std::uint32_t polls = 1;
};

TEST_F(Bursts, SingleSendsNeverWait) {
  for (int round = 0; round < 100; ++round) ASSERT_EQ(send(1), "-");
}

TEST_F(Bursts, TheTailOfALongOneWaits) { EXPECT_EQ(send(7), "----hhh"); }

TEST_F(Bursts, ShortOnesWaitOnlyWhileTheyAreAHabit) {
  for (int round = 0; round < 8; ++round) ASSERT_EQ(send(2), "--");
  EXPECT_EQ(send(2), "hh");
  for (int round = 0; round < 4; ++round) send(1);
  EXPECT_EQ(send(1), "-");
}

TEST_F(Bursts, AProgramThatComputesBeforeItPollsEndsTheHabit) {
  while (send(2) != "hh") {
  }
  std::this_thread::sleep_for(std::chrono::milliseconds{1});
  burst.note_flush();
  for (int round = 0; round < 60; ++round) ASSERT_EQ(send(2), "--");
}

}  // namespace
}  // namespace weft::impl
