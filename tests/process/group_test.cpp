#include "process/group.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include <weft/error.hpp>

namespace weft::impl {
namespace {

using testing::ElementsAre;

Group group_of(const std::vector<int>& numbers) {
  std::vector<Process> members(numbers.size());
  std::ranges::transform(numbers, members.begin(), [](int number) { return Process{number}; });
  return Group{members};
}

TEST(Group, FindsEachMemberAndNobodyElse) {
  std::mt19937 random{1};
  std::vector<int> all(12);
  std::iota(all.begin(), all.end(), 0);
  for (int round = 0; round < 500; ++round) {
    std::ranges::shuffle(all, random);
    const std::vector<int> chosen(all.begin(), all.begin() + round % 6);
    const Group group = group_of(chosen);
    for (int place = 0; place < std::ssize(all); ++place) {
      EXPECT_EQ(group.rank_of(Process{all[place]}).value_or(no_rank),
                place < group.size() ? place : no_rank);
    }
  }
}

TEST(Group, ARangeEqualsItsList) {
  EXPECT_EQ(Group::range(Process{9}, 3, -4), group_of({9, 5, 1}));
  EXPECT_EQ(Group::range(Process{9}, 1, 7), group_of({9}));
  EXPECT_NE(group_of({1, 2, 4}), group_of({1, 4, 2}));
  EXPECT_TRUE(group_of({1, 2, 4}).has_same_members(group_of({1, 4, 2})));
  EXPECT_EQ(Group::range(Process{0}, 1'000'000'000, 2).rank_of(Process{84}), Rank{42});
}

TEST(Group, SetOperationsKeepTheFirstGroupsOrder) {
  const Group first = group_of({7, 2, 5, 0});
  const Group second = group_of({0, 9, 7, 3});
  EXPECT_THAT(first.united_with(second).members(), ElementsAre(7, 2, 5, 0, 9, 3));
  EXPECT_THAT(first.intersected_with(second).members(), ElementsAre(7, 0));
  EXPECT_THAT(first.without(second).members(), ElementsAre(2, 5));
  EXPECT_THAT(first.excluding(std::vector{Rank{2}, Rank{0}}).members(), ElementsAre(2, 0));
}

TEST(Group, RefusesRanksOutOfRangeOrRepeated) {
  const Group group = group_of({7, 2});
  EXPECT_THROW((void)group.including(std::vector{Rank{2}}), Error);
  EXPECT_THROW((void)group.including(std::vector{Rank{1}, Rank{1}}), Error);
}

}  // namespace
}  // namespace weft::impl
