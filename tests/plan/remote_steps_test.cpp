// Plans with puts, right and broken, and what the builder and the verifier say of them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <weft/error.hpp>

#include <algorithm>
#include <functional>

#include "plan/ir/builder.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::impl {
namespace {

using enum Flaw::Kind;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t block = 16;

Slice sent_to(int rank) { return {Space::input, static_cast<std::uint32_t>(rank), 0, block}; }
Slice place_of(int rank) { return {Space::output, static_cast<std::uint32_t>(rank), 0, block}; }

using Writer = std::function<void(PlanBuilder&, Rank self, Rank other)>;

// The verdict on a call of two ranks that both run what `write` writes.
std::optional<Flaw> verdict_on(const Writer& write, Collective kind = Collective::alltoall) {
  Cast cast{{.kind = kind, .ranks = 2, .bytes = block}};
  for (int rank = 0; rank < 2; ++rank) {
    PlanBuilder plan{Bytes{block}};
    write(plan, Rank{rank}, Rank{1 - rank});
    if (kind == Collective::alltoall) plan.copy(place_of(rank), sent_to(rank));
    const auto schedule = make_ref<Schedule>();
    schedule->algorithm = "puts";
    schedule->fragments = 1;
    schedule->fragment_size = Bytes{block};
    schedule->last = std::move(plan).finish();
    cast.ranks[rank].schedule = schedule;
  }
  return verify(cast.ranks);
}

void expect_refusal(Flaw::Kind kind, const std::string& words, const Writer& write,
                    Collective collective = Collective::alltoall) {
  const std::optional<Flaw> flaw = verdict_on(write, collective);
  if (!flaw) FAIL() << "no flaw found; expected: " << words;
  EXPECT_EQ(flaw->kind, kind) << flaw->counterexample;
  EXPECT_THAT(flaw->counterexample, HasSubstr(words));
}

void shake_hands(PlanBuilder& plan, Rank other, std::uint16_t counter, Slice acquired = {}) {
  plan.remote_signal(other, counter);
  plan.remote_wait(other, counter, {acquired});
}

void write_output(PlanBuilder& plan, Rank self, Rank other) {
  shake_hands(plan, other, 0);
  plan.put(place_of(self), other, sent_to(other));
  shake_hands(plan, other, 1, place_of(other));
}

// Returns where the other's block lands, once a signal says so.
Slice write_scratch(PlanBuilder& plan, Rank other) {
  plan.expose_scratch();
  const Slice landing = plan.scratch(block);
  plan.put(landing, other, sent_to(other));
  return landing;
}

TEST(RemoteSteps, AreProvedRightInEitherSpace) {
  EXPECT_FALSE(verdict_on([](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(2);
    write_output(plan, self, other);
  }));
  EXPECT_FALSE(verdict_on([](PlanBuilder& plan, Rank /*self*/, Rank other) {
    const Slice landing = write_scratch(plan, other);
    shake_hands(plan, other, 0, landing);
    plan.copy(place_of(other), landing);
  }));
}

TEST(RemoteSteps, MustNotWriteOutputBeforeItsOwnerEnters) {
  expect_refusal(race, "has entered the call", [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(2);
    plan.put(place_of(self), other, sent_to(other));
    shake_hands(plan, other, 0, place_of(other));
  });
}

TEST(RemoteSteps, NeedASignalAfterEveryPut) {
  expect_refusal(race, "no signal follows", [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(2);
    shake_hands(plan, other, 0);
    plan.put(place_of(self), other, sent_to(other));
  });
}

TEST(RemoteSteps, RaceWithAReadThatDoesNotWait) {
  expect_refusal(race, "copy", [](PlanBuilder& plan, Rank /*self*/, Rank other) {
    const Slice landing = write_scratch(plan, other);
    shake_hands(plan, other, 0);
    plan.copy(place_of(other), landing);
  });
}

TEST(RemoteSteps, RaceWithTheOwnersUseOfTheTarget) {
  expect_refusal(race, "put", [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(2);
    plan.copy(place_of(other), sent_to(self));
    write_output(plan, self, other);
  });
}

TEST(RemoteSteps, KeepNoOrderAmongPuts) {
  expect_refusal(race, "written again", [](PlanBuilder& plan, Rank self, Rank other) {
    const Slice landing = write_scratch(plan, other);
    plan.put(landing, other, sent_to(self));
    shake_hands(plan, other, 0, landing);
    plan.copy(place_of(other), landing);
  });
}

TEST(RemoteSteps, CanDeadlock) {
  expect_refusal(deadlock, "wait for remote counter 0", [](PlanBuilder& plan, Rank, Rank other) {
    plan.expose_scratch();
    plan.remote_wait(other, 0);
    plan.remote_signal(other, 0);
  });
  expect_refusal(deadlock, "nothing ever answers", [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(2);
    write_output(plan, self, other);
    plan.remote_signal(other, 2);
  });
}

TEST(RemoteSteps, CanCarryTheWrongBlock) {
  expect_refusal(wrong_result, "should come from", [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(2);
    shake_hands(plan, other, 0);
    plan.put(place_of(self), other, sent_to(self));
    shake_hands(plan, other, 1, place_of(other));
  });
}

TEST(RemoteSteps, StayInWhatIsExposed) {
  expect_refusal(malformed, "what is not exposed", [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(1);
    write_output(plan, self, other);
  });
  expect_refusal(out_of_bounds, "3 equal blocks", [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_output(3);
    write_output(plan, self, other);
  });
}

TEST(RemoteSteps, NeedAllRanksToExposeAlike) {
  expect_refusal(disagreement, "the same space", [](PlanBuilder& plan, Rank self, Rank) {
    if (self == 0) plan.expose_scratch();
  });
  expect_refusal(disagreement, "bytes of scratch", [](PlanBuilder& plan, Rank self, Rank) {
    plan.expose_scratch();
    static_cast<void>(plan.scratch(self == 0 ? block : 100 * block));
  });
}

// Right as one call, but a root that never waits would overwrite the bank two calls later.
TEST(RemoteSteps, MustNotRunAheadInTheExposedBank) {
  const Writer broadcast = [](PlanBuilder& plan, Rank self, Rank other) {
    plan.expose_scratch();
    const Slice landing = plan.scratch(block);
    if (self == 0) {
      plan.put(landing, other, place_of(0));
      plan.remote_signal(other, 0);
    } else {
      plan.remote_wait(other, 0, {landing});
      plan.copy(place_of(0), landing);
    }
  };
  expect_refusal(bank_reuse, "still in use", broadcast, Collective::bcast);
}

TEST(RemoteSteps, ReachAnyNumberOfRanks) {
  constexpr int ranks = 70'000;
  const auto schedule = make_schedule({.kind = Collective::alltoall, .block_size = Bytes{block}},
                                      {.size = ranks, .self = Rank{ranks - 1}},
                                      {&find_algorithm(Collective::alltoall, "onesided")});
  std::vector<int> puts(ranks);
  for (const Step& step : schedule->last.steps) {
    if (step.action == Action::put && step.target == place_of(ranks - 1)) ++puts[step.peer];
  }
  EXPECT_EQ(std::ranges::count(puts, 1), ranks - 1);
}

TEST(RemoteSteps, AreRefusedByTheBuilderWhereItCanTell) {
  PlanBuilder plan{Bytes{block}};
  const Rank other{1};
  EXPECT_THAT([&] { plan.remote_signal(other, 0); },
              ThrowsMessage<Error>(HasSubstr("first expose")));
  EXPECT_THAT([&] { plan.expose_output(0); }, ThrowsMessage<Error>(HasSubstr("0 blocks")));
  plan.expose_output(2);
  EXPECT_THAT([&] { plan.expose_scratch(); }, ThrowsMessage<Error>(HasSubstr("both")));
  EXPECT_THAT([&] { plan.put(plan.scratch(block), other, sent_to(1)); },
              ThrowsMessage<Error>(HasSubstr("has not exposed")));
  EXPECT_THAT([&] { plan.put(place_of(0).part(0, 8), other, sent_to(1)); },
              ThrowsMessage<Error>(HasSubstr("16 bytes into 8")));
  EXPECT_THAT([&] { plan.remote_wait(other, counters_per_partner); },
              ThrowsMessage<Error>(HasSubstr("no counter 4")));
}

}  // namespace
}  // namespace weft::impl
