#include "plan/ir/builder.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <weft/error.hpp>

#include <bitset>
#include <random>

#include "plan/ir/blocks.hpp"

namespace weft::impl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Slice in{Space::input, 0, 0, 64};
constexpr Slice out{Space::output, 0, 0, 64};
constexpr Rank peer{1};

std::vector<StepIndex> dependents(const Plan& plan, StepIndex step) {
  return {plan.dependents(step).begin(), plan.dependents(step).end()};
}

TEST(PlanBuilder, DropsStepsWithNothingToDoButKeepsTokens) {
  PlanBuilder builder;
  EXPECT_EQ(builder.copy(out, out), no_step);
  EXPECT_EQ(builder.copy(out, in.part(0, 0)), no_step);
  EXPECT_EQ(builder.send(in.part(0, 0), peer), no_step);
  EXPECT_EQ(builder.recv(out.part(0, 0), peer), no_step);
  EXPECT_EQ(builder.send(in, no_rank), no_step);
  EXPECT_EQ(builder.send_token(peer), 0U);
  const Plan plan = std::move(builder).finish();
  EXPECT_EQ(plan.steps.size(), 1U);
  EXPECT_TRUE(plan.has_messages);
  EXPECT_FALSE(plan.writes_bank);
}

TEST(PlanBuilder, NumbersMessagesByPeerAndDirection) {
  PlanBuilder builder;
  builder.send(in, peer);
  builder.recv(out, peer);
  builder.send(in, Rank{2});
  builder.send(in, peer);
  std::vector<int> ordinals;
  for (const Step& step : std::move(builder).finish().steps) ordinals.push_back(step.index);
  EXPECT_THAT(ordinals, ElementsAre(0, 0, 0, 1));
}

TEST(PlanBuilder, OrdersSignalsAndWaitsByTheSlicesThatTheyName) {
  const Slice own{Space::bank, 0, 0, 64};
  const Slice theirs{Space::bank, 1, 0, 64};
  PlanBuilder builder;
  const StepIndex fill = builder.copy(own, in);
  const StepIndex signal = builder.signal(0, {own});
  const StepIndex wait = builder.wait(peer, 0, {theirs});
  const StepIndex use = builder.reduce(out, in, theirs);
  builder.after(use, signal);
  const Plan plan = std::move(builder).finish();
  EXPECT_THAT(dependents(plan, fill), ElementsAre(signal));
  EXPECT_THAT(dependents(plan, wait), ElementsAre(use));
  EXPECT_THAT(plan.dependency_counts, ElementsAre(0, 1, 0, 2));
}

TEST(PlanBuilder, InfersExactlyTheOrderThatOverlapsNeed) {
  constexpr std::size_t steps = 24;
  constexpr std::size_t block = 8;
  using Set = std::bitset<steps>;
  std::mt19937 random{1};
  for (int trial = 0; trial < 200; ++trial) {
    PlanBuilder builder{Bytes{block}};
    std::vector<std::pair<std::uint64_t, bool>> accesses;  // a mask of bytes, and if it writes
    std::vector<Set> needed(steps);
    for (std::size_t step = 0; step < steps; ++step) {
      const Slice slice{Space::output, static_cast<std::uint32_t>(random() % 4), random() % block,
                        1 + random() % 12};
      const std::uint64_t bytes = ((1UL << slice.size) - 1) << (slice.block * block + slice.offset);
      const bool writes = random() % 2 == 0;
      writes ? builder.recv(slice, peer) : builder.send(slice, peer);
      for (std::size_t earlier = 0; earlier < step; ++earlier) {
        const auto [their_bytes, they_write] = accesses[earlier];
        if ((bytes & their_bytes) != 0 && (writes || they_write)) {
          needed[step] |= Set{needed[earlier]}.set(earlier);
        }
      }
      accesses.emplace_back(bytes, writes);
    }
    const Plan plan = std::move(builder).finish();
    std::vector<Set> inferred(steps);
    for (StepIndex step = 0; step < steps; ++step) {
      for (const StepIndex later : plan.dependents(step))
        inferred[later] |= Set{inferred[step]}.set(step);
    }
    ASSERT_EQ(inferred, needed) << "trial " << trial;
  }
}

TEST(PlanBuilder, AlignsScratch) {
  PlanBuilder builder;
  EXPECT_EQ(builder.scratch(3).offset, 0U);
  EXPECT_EQ(builder.scratch(65).offset, 64U);
  EXPECT_EQ(builder.scratch(1).offset, 192U);
  EXPECT_EQ(std::move(builder).finish().scratch_size, 193U);
}

TEST(PlanBuilder, RefusesMisuse) {
  PlanBuilder builder;
  const StepIndex first = builder.send_token(peer);
  const StepIndex second = builder.recv_token(peer);
  const auto throws = [](const char* words) { return ThrowsMessage<Error>(HasSubstr(words)); };
  EXPECT_THAT([&] { builder.after(first, second); }, throws("step 0 cannot follow step 1"));
  EXPECT_THAT([&] { builder.copy(out.part(0, 8), in); }, throws("64 bytes but has room for 8"));
  EXPECT_THAT([&] { builder.reduce(out, in, in.part(0, 8)); }, throws("64 and 8 bytes"));
  EXPECT_THAT([&] { builder.signal(counters_per_slot); }, throws("no counter"));
  for (int message = 1; message < 65536; ++message) builder.send_token(peer);
  EXPECT_THAT([&] { builder.send_token(peer); }, throws("at most 65536 messages"));
}

TEST(Team, SubteamsOfSubteamsNameTheRightRanks) {
  const std::array ranks{Rank{9}, Rank{4}, Rank{7}, Rank{1}, Rank{5}, Rank{8}, Rank{2}};
  const Team all{ranks, 5};
  const Team some = all.subteam({.first = 0, .count = 4, .stride = 1, .wide_gaps = 2});
  const Team odd = some.subteam({.first = 1, .count = 2, .stride = 2});
  EXPECT_EQ(some.self(), 3);
  EXPECT_EQ(odd.self(), 1);
  EXPECT_THAT((std::array<int, 2>{odd[0], odd[1]}), ElementsAre(7, 8));
}

TEST(Blocks, SplitLongDataOnCacheLinesAndWholeElements) {
  const Blocks pieces = Blocks::split({Space::output, 0, 0, 12'000}, 3, 12);
  EXPECT_EQ(pieces[1].offset % 192, 0U);
  EXPECT_EQ(pieces[2].offset % 192, 0U);
  EXPECT_EQ(pieces[2].offset + pieces[2].size, 12'000U);
}

}  // namespace
}  // namespace weft::impl
