// How MPI_Waitany and weft::wait_any choose among requests that are all ready.
#include "base/rotation.hpp"

#include <gmock/gmock.h>

#include <set>
#include <thread>
#include <vector>

namespace weft::impl {
namespace {

/// The choices in each of so many arrays of four, which a new thread searches in turn.
std::vector<std::vector<std::size_t>> choices_among(std::size_t arrays, int rounds) {
  std::vector<std::array<bool, 4>> ready(arrays, {true, true, true, true});
  std::vector<std::vector<std::size_t>> choices(arrays);
  std::thread{[&] {
    for (std::size_t call = 0; call < rounds * arrays; ++call) {
      const std::span<bool> items{ready[call % arrays]};
      choices[call % arrays].push_back(
          next_ready(items, std::identity{}, std::identity{}).value_or(items.size()));
    }
  }}.join();
  return choices;
}

TEST(Rotation, ArraysThatAlternateEachGoRoundInOrder) {
  EXPECT_THAT(choices_among(2, 6), testing::Each(testing::ElementsAre(0, 1, 2, 3, 0, 1)));
}

TEST(Rotation, AnArrayThatWasUsedUpStartsAtItsFirstRequestAgain) {
  std::array<bool, 3> ready{};
  const auto take = [&] {
    const std::size_t index =
        next_ready(std::span<bool>{ready}, std::identity{}, std::identity{}).value_or(9);
    ready.at(index) = false;
    return index;
  };
  ready = {false, true, false};
  EXPECT_EQ(take(), 1);
  ready = {true, true, true};
  EXPECT_EQ(take(), 0);
  Turns::of_this_thread().forget(std::span<bool>{ready});
  ready = {true, true, true};
  EXPECT_EQ(take(), 0);
}

TEST(Rotation, ArraysThatWereLeftUnfinishedDoNotMoveTheStartOfANewOne) {
  std::thread{[] {
    std::array<bool, 32> ready{};
    ready.fill(true);
    const auto choice_in = [&](std::size_t first, std::size_t count) {
      return next_ready(std::span{ready}.subspan(first, count), std::identity{}, std::identity{});
    };
    for (std::size_t first = 0; first < 8; ++first) EXPECT_EQ(choice_in(first, 2), 0);
    for (std::size_t first = 0; first < 4; ++first) EXPECT_EQ(choice_in(first, 20), 0);
  }}.join();
}

TEST(Rotation, ATurnEndsWhenACopyOfItsArrayIsFinishedButNotWhenAnotherArrayIs) {
  std::thread{[] {
    std::array handles{1, 2, 3};
    std::array others{4, 5, 6};
    std::array copy = handles;
    const auto choice = [&] {
      return next_ready(std::span<int>{handles}, std::identity{}, std::identity{});
    };
    EXPECT_EQ(choice(), 0);
    Turns::of_this_thread().forget(std::span<int>{others});
    EXPECT_EQ(choice(), 1);
    Turns::of_this_thread().forget(std::span<int>{copy});
    EXPECT_EQ(choice(), 0);
  }}.join();
}

TEST(Rotation, NoRequestStarvesAmongMoreArraysThanAreRemembered) {
  for (const std::size_t arrays : {9, 16, 100}) {
    for (const std::vector<std::size_t>& choices : choices_among(arrays, 64)) {
      EXPECT_THAT(std::set(choices.begin(), choices.end()), testing::ElementsAre(0, 1, 2, 3));
    }
  }
}

}  // namespace
}  // namespace weft::impl
