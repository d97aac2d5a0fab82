// What plans become on a card, and what the verifier says of chains that are broken on purpose.
#include "plan/lower/lowering.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "plan/ir/builder.hpp"
#include "plan/verify/describe.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::impl {
namespace {

using testing::ElementsAre;

constexpr Slice in{Space::input, 0, 0, 16};
constexpr Slice out{Space::output, 0, 0, 16};
constexpr Offload integers{.is_on = true, .atomics = Atomics::in_any_order};
constexpr Offload reals{.is_on = true, .atomics = Atomics::in_order};

std::vector<std::string> lowered(const Offload& offload,
                                 const std::function<void(PlanBuilder&)>& write) {
  PlanBuilder plan{Bytes{16}, Bytes{8}};
  write(plan);
  const Chain chain = lower(std::move(plan).finish(), offload, Bytes{8});
  std::vector<std::string> lines(chain.operations.size());
  std::ranges::transform(chain.operations, lines.begin(),
                         [](const Deferred& each) { return describe(each); });
  lines.push_back("end " + describe(chain.end));
  return lines;
}

TEST(Lowering, DataWaitsForItsReceiversToken) {
  EXPECT_THAT(
      lowered(integers, [](PlanBuilder& plan) { plan.send(in, Rank{1}); }),
      ElementsAre("at once: recv a token from rank 1 as message 1, then c0+1",
                  "at c0=1: send input[0]+0:16 to rank 1 as message 0, then c1+1", "end at c1=1"));
}

TEST(Lowering, AReceivesDependenciesHoldUpItsToken) {
  const auto copy_then_receive = [](PlanBuilder& plan) {
    plan.copy(plan.scratch(16), out);
    plan.recv(out, Rank{1});
  };
  EXPECT_THAT(lowered(integers, copy_then_receive),
              ElementsAre("at once: recv output[0]+0:16 from rank 1 as message 0, then c2+1",
                          "at once: write scratch[0]+0:16 = output[0]+0:16, then c0+1",
                          "at c0=1: send a token to rank 1 as message 1, then c1+1",
                          "at c1=1: c3+1", "at c2=1: c3+1", "end at c3=2"));
}

TEST(Lowering, SomeCardsNeedARelayBetweenSends) {
  const auto two_tokens = [](PlanBuilder& plan) {
    const StepIndex first = plan.send_token(Rank{1});
    plan.after(plan.send_token(Rank{2}), first);
  };
  EXPECT_THAT(lowered({.is_on = true}, two_tokens), testing::SizeIs(3));
  EXPECT_THAT(
      lowered({.is_on = true, .relays_sends = true}, two_tokens),
      ElementsAre("at once: send a token to rank 1 as message 0, then c0+1",
                  "at c0=1: write nothing, then c1+1",
                  "at c1=1: send a token to rank 2 as message 0, then c2+1", "end at c2=1"));
}

TEST(Lowering, ReductionsKeepTheirOperandOrderWhereItCounts) {
  const auto into_second = [](PlanBuilder& plan) { plan.reduce(out, in, out); };
  EXPECT_THAT(
      lowered(integers, into_second),
      ElementsAre("at once: atomic output[0]+0:16 op= input[0]+0:16, then c0+1", "end at c0=1"));
  EXPECT_THAT(
      lowered(reals, into_second),
      ElementsAre("at once: write scratch[0]+0:16 = input[0]+0:16, then c0+1",
                  "at c0=1: atomic scratch[0]+0:16 op= output[0]+0:16, then c1+1",
                  "at c1=1: write output[0]+0:16 = scratch[0]+0:16, then c2+1", "end at c2=1"));
  EXPECT_THAT(lowered({.is_on = true}, into_second),
              ElementsAre(testing::StartsWith("at once: on the processor, reduce"), "end at c0=1"));
}

TEST(Lowering, ALongReductionIsCutOnElements) {
  const auto into_first = [](PlanBuilder& plan) { plan.reduce(out, out, in); };
  Offload offload = integers;
  offload.longest_atomic_log2 = 3;
  EXPECT_THAT(
      lowered(offload, into_first),
      ElementsAre("at once: atomic output[0]+0:8 op= input[0]+0:8, then c0+1",
                  "at once: atomic output[0]+8:8 op= input[0]+8:8, then c0+1", "end at c0=2"));
  offload.longest_atomic_log2 = 2;
  EXPECT_THAT(lowered(offload, into_first).front(), testing::HasSubstr("on the processor"));
}

TEST(Lowering, SomeCallsFitNoCard) {
  using enum Collective;
  EXPECT_TRUE(fits_card({.kind = alltoall, .block_size = Bytes{8}}, 64));
  EXPECT_FALSE(fits_card({.kind = alltoall, .block_size = Bytes{8}}, 65));
  EXPECT_TRUE(fits_card({.kind = allgather, .block_size = Bytes{1 << 20}}, 1024));
  EXPECT_FALSE(fits_card({.kind = allgather, .block_size = Bytes{1 << 20}}, 1025));
  EXPECT_FALSE(fits_card({.kind = reduce}, 2));
  EXPECT_FALSE(fits_card({.kind = barrier}, 1));
  EXPECT_FALSE(fits_card({.kind = barrier, .is_inter = true}, 2));
}

TEST(Lowering, OnlyLeadersOfAHierarchyHaveChains) {
  const Placement placement = Placement::in_blocks(6, 3);
  const Cast cast{{.kind = Collective::barrier,
                   .ranks = 6,
                   .medium = Medium::bank,
                   .forced = Selection{&find_algorithm(Collective::barrier, "hierarchical"),
                                       {BankRing::short_slots}},
                   .placement = placement,
                   .offload = integers}};
  for (const Participant& rank : cast.ranks) {
    EXPECT_EQ(rank.schedule->has_chain(), rank.team_info.self % 3 == 0) << int{rank.team_info.self};
  }
  EXPECT_FALSE(verify(cast.ranks));
}

// The verdict on an allreduce of doubles in which rank 1's chain is changed.
void expect_flaw(Flaw::Kind kind, const std::string& words,
                 const std::function<void(Chain&)>& edit) {
  Cast cast{{.kind = Collective::allreduce,
             .ranks = 2,
             .bytes = 16,
             .in_place = true,
             .element = 8,
             .forced = Selection{&find_algorithm(Collective::allreduce, "recursive_king")},
             .offload = reals}};
  ASSERT_FALSE(verify(cast.ranks));
  const Schedule& sound = *cast.ranks[1].schedule;
  const auto broken = make_ref<Schedule>();
  broken->algorithm = sound.algorithm;
  broken->fragments = sound.fragments;
  broken->fragment_size = sound.fragment_size;
  broken->last_chain = sound.last_chain;
  edit(broken->last_chain);
  cast.ranks[1].schedule = broken;
  const std::optional<Flaw> flaw = verify(cast.ranks);
  if (!flaw) FAIL() << "no flaw found; expected: " << words;
  EXPECT_EQ(flaw->kind, kind) << flaw->counterexample;
  EXPECT_THAT(flaw->counterexample, testing::HasSubstr(words));
}

Deferred& first_of(Chain& chain, Work work) {
  return *std::ranges::find(chain.operations, work, &Deferred::work);
}

TEST(ChainVerifier, FindsWrongThresholds) {
  using enum Flaw::Kind;
  expect_flaw(race, "", [](Chain& chain) { --first_of(chain, Work::atomic).trigger.threshold; });
  expect_flaw(deadlock, "leave counter",
              [](Chain& chain) { ++first_of(chain, Work::atomic).trigger.threshold; });
  expect_flaw(race, "can leave before", [](Chain& chain) { --chain.end.threshold; });
  expect_flaw(malformed, "wrong totals", [](Chain& chain) { ++chain.totals.back(); });
}

TEST(ChainVerifier, FindsWhatACardCannotDo) {
  using enum Flaw::Kind;
  expect_flaw(malformed, "is not posted from the start",
              [](Chain& chain) { first_of(chain, Work::receive).trigger.threshold = 1; });
  expect_flaw(malformed, "is not what a card can do", [](Chain& chain) {
    Step& step = first_of(chain, Work::atomic).step;
    std::swap(step.first, step.second);
  });
}

TEST(ChainVerifier, FindsDataThatCanComeEarly) {
  expect_flaw(Flaw::Kind::race, "can arrive before its receive is posted", [](Chain& chain) {
    const auto is_data = [](const Deferred& each) {
      return each.work == Work::send && each.step.first.size != 0;
    };
    Deferred& send = *std::ranges::find_if(chain.operations, is_data);
    const CounterIndex token = std::exchange(send.trigger, {}).counter;
    // The end waits for the token instead.
    chain.operations.push_back({Work::add, {}, {token, 1}, chain.end.counter});
    chain.end.threshold = ++chain.totals[chain.end.counter];
  });
}

}  // namespace
}  // namespace weft::impl
