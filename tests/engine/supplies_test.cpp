#include "engine/supplies.hpp"

#include <gtest/gtest.h>

#include <array>

namespace weft::impl {
namespace {

TEST(Supplies, GrantAllOrNothing) {
  Supplies supplies{{.credits = 4, .staging_bytes = 1000, .registrations = 2}};
  std::array<Grant, 2> grants;
  ASSERT_TRUE(supplies.try_grant({2, 500, 1}, grants[0]));
  EXPECT_GE(grants[0].staging.size(), 500U);
  for (const Amounts too_much : {Amounts{3, 500, 1}, Amounts{2, 501, 1}, Amounts{2, 500, 2}}) {
    EXPECT_FALSE(supplies.try_grant(too_much, grants[1]));
  }
  ASSERT_TRUE(supplies.try_grant({2, 500, 1}, grants[1]));
  for (Grant& grant : grants) supplies.take_back(grant);
  EXPECT_TRUE(supplies.try_grant({4, 1000, 2}, grants[0]));
}

TEST(Supplies, TheReserveAddsNothingToTheBudget) {
  Supplies supplies{{}};
  Grant grant;
  supplies.grant_anyway({5, 100, 5}, grant);
  const std::byte* const staging = grant.staging.reserve(0);
  EXPECT_GE(grant.staging.size(), 100U);
  supplies.take_back(grant);
  EXPECT_FALSE(supplies.try_grant({.credits = 1}, grant));
  supplies.grant_anyway({5, 100, 5}, grant);
  EXPECT_EQ(grant.staging.reserve(0), staging);
}

TEST(CallLine, GivesTurnsInTheOrderOfTheCalls) {
  std::array<CallLine::Place, 3> calls;
  CallLine line;
  const auto turns = [&] {
    return std::array{line.has_turn(calls[0]), line.has_turn(calls[1]), line.has_turn(calls[2])};
  };
  for (CallLine::Place& call : calls) line.join(call);
  EXPECT_EQ(turns(), (std::array{true, false, false}));
  line.stop_waiting(calls[0]);
  line.stop_waiting(calls[1]);
  EXPECT_EQ(turns(), (std::array{true, true, true}));
  line.wait(calls[1]);
  EXPECT_EQ(turns(), (std::array{true, true, false}));
  EXPECT_FALSE(line.is_oldest(calls[1]));
  line.leave(calls[0]);
  EXPECT_TRUE(line.is_oldest(calls[1]));
}

}  // namespace
}  // namespace weft::impl
