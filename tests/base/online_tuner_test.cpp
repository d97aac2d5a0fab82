#include "base/online_tuner.hpp"

#include <gtest/gtest.h>

#include <array>

namespace weft::impl {
namespace {

using Microseconds = std::array<int, 3>;

class Tuner : public testing::Test {
 protected:
  /// How often each way is taken in so many transfers of this cost.
  std::array<int, 3> use(std::size_t size, Microseconds cost, int transfers, std::size_t ways = 3) {
    std::array<int, 3> taken{};
    for (int transfer = 0; transfer < transfers; ++transfer) {
      const std::size_t way = tuner.choose(size, (1U << ways) - 1);
      tuner.record(way, size, std::chrono::microseconds{cost.at(way)});
      ++taken.at(way);
    }
    return taken;
  }

  TimedChoice choice{{"walk", "run", "fly"}};
  OnlineTuner tuner{choice};
};

constexpr std::size_t large{256 << 10};

TEST_F(Tuner, FindsTheFastestWayInSixTransfers) {
  for (const std::size_t fastest : {0, 1, 2}) {
    Microseconds cost{40, 40, 40};
    cost[fastest] = 10;
    tuner = OnlineTuner{choice};
    EXPECT_EQ(use(large, cost, 6), (std::array{2, 2, 2}));
    EXPECT_EQ(tuner.choose(large, 0b111), fastest);
  }
}

TEST_F(Tuner, SoonForgivesASlowStart) {
  use(large, {21, 12, 900}, 6);
  EXPECT_GT(use(large, {21, 12, 6}, 60)[2], 35);
}

TEST_F(Tuner, LosesLittleTimeToTrials) {
  const auto taken = use(large, {21, 12, 6}, 100'000);
  EXPECT_GT(taken[0], 2);
  EXPECT_LT(taken[0] * 21 + taken[1] * 12 + taken[2] * 6, 100'000 * 6 * 103 / 100);
}

TEST_F(Tuner, FollowsTheMachineBothWays) {
  constexpr Microseconds shared_cache{21, 12, 6};
  constexpr Microseconds distant_cores{40, 75, 140};
  use(large, shared_cache, 500);
  EXPECT_GT(use(large, distant_cores, 500)[0], 450);
  EXPECT_GT(use(large, shared_cache, 500)[2], 450);
}

TEST_F(Tuner, KeepsSizesApart) {
  use(16 << 10, {4, 3, 1}, 6);
  use(large, {10, 30, 40}, 6);
  EXPECT_EQ(tuner.choose(16 << 10, 0b111), 2);
  EXPECT_EQ(tuner.choose(large, 0b111), 0);
}

TEST_F(Tuner, TakesOnlyTheWaysThatAreOpen) { EXPECT_EQ(use(large, {21, 12, 1}, 1000, 2)[2], 0); }

TEST_F(Tuner, TakesAPinnedWayHoweverSlowAndSaysSo) {
  choice.pinned = 2;
  choice.is_counted = true;
  EXPECT_EQ(use(large, {1, 1, 90}, 30), (std::array{0, 0, 30}));
  EXPECT_EQ(use(large, {1, 1, 90}, 10, 2), (std::array{10, 0, 0}));
  EXPECT_EQ(choice.describe(), "walk 25%, fly 75%");
}

}  // namespace
}  // namespace weft::impl
