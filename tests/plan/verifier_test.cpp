// Breaks plans on purpose, and expects the verifier to say how.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "plan/ir/builder.hpp"
#include "plan/select/selection.hpp"
#include "plan/select/thresholds.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::impl {
namespace {

using enum Flaw::Kind;

constexpr Slice in{Space::input, 0, 0, 16};
constexpr Slice out{Space::output, 0, 0, 16};

Slice slot(int owner) { return {Space::bank, static_cast<std::uint32_t>(owner), 0, 16}; }

// Gives `rank` a copy of its schedule that a test may change.
Schedule& editable(Participant& rank) {
  const auto copy = make_ref<Schedule>();
  copy->algorithm = rank.schedule->algorithm;
  copy->ring = rank.schedule->ring;
  copy->form = rank.schedule->form;
  copy->fragments = rank.schedule->fragments;
  copy->fragment_size = rank.schedule->fragment_size;
  copy->body = rank.schedule->body;
  copy->last = rank.schedule->last;
  rank.schedule = copy;
  return *copy;
}

// The verdict on a call in which `rank` runs what `write` writes, and the others their real plans.
std::optional<Flaw> with_plan(const Scenario& scenario, int rank,
                              const std::function<void(PlanBuilder&)>& write) {
  Cast cast{scenario};
  PlanBuilder plan{Bytes{scenario.bytes}};
  write(plan);
  editable(cast.ranks[rank]).last = std::move(plan).finish();
  return verify(cast.ranks);
}

std::optional<Flaw> with_edit(const Scenario& scenario, int rank,
                              const std::function<void(Schedule&)>& edit) {
  Cast cast{scenario};
  edit(editable(cast.ranks[rank]));
  return verify(cast.ranks);
}

void forget_dependencies(Schedule& schedule) {
  Plan& plan = schedule.last;
  plan.dependency_counts.assign(plan.steps.size(), 0);
  plan.dependent_starts.assign(plan.steps.size() + 1, 0);
  plan.dependent_lists.clear();
}

void expect_flaw(const std::optional<Flaw>& flaw, Flaw::Kind kind, const std::string& words) {
  if (!flaw) FAIL() << "no flaw found; expected: " << words;
  EXPECT_EQ(flaw->kind, kind) << flaw->counterexample;
  EXPECT_THAT(flaw->counterexample, testing::HasSubstr(words));
}

const Scenario bcast{Collective::bcast, 2, 16};
const Scenario bank_bcast{Collective::bcast, 2, 16, Medium::bank};
const Scenario allreduce{.kind = Collective::allreduce, .ranks = 2, .bytes = 16, .element = 8};
const Scenario bank_allreduce{Collective::allreduce, 2, 16, Medium::bank};

// Rank 1's part in `allreduce`, up to its reduction. Returns rank 0's operand.
Slice exchange(PlanBuilder& plan) {
  const Slice theirs = plan.scratch(16);
  plan.send(in, Rank{0});
  plan.recv(theirs, Rank{0});
  return theirs;
}

TEST(Verifier, AcceptsAnotherPlanThatIsRight) {
  EXPECT_FALSE(with_plan(allreduce, 1, [](PlanBuilder& plan) {
    const Slice theirs = exchange(plan);
    plan.reduce(out.part(8, 8), theirs.part(8, 8), in.part(8, 8));
    plan.reduce(out.part(0, 8), theirs.part(0, 8), in.part(0, 8));
  }));
}

TEST(Verifier, FindsWrongResults) {
  const auto verdict = [](auto finish) {
    return with_plan(allreduce, 1, [&](PlanBuilder& plan) { finish(plan, exchange(plan)); });
  };
  expect_flaw(verdict([](PlanBuilder&, Slice) {}), wrong_result, "but holds nothing");
  expect_flaw(
      verdict([](PlanBuilder& plan, Slice) { plan.reduce(out, in, in); }), wrong_result,
      "allreduce by recursive_king on 2 ranks, fragment 0: byte 0 of rank 1's output should "
      "come from byte 0 of r0 to r1 in order, but holds byte 0 of (r1 op r1)");
  expect_flaw(verdict([](PlanBuilder& plan, Slice theirs) {
                plan.reduce(out.part(0, 8), theirs.part(8, 8), in.part(0, 8));
              }),
              wrong_result, "combines byte 8 of r0 with byte 0 of r1");
  expect_flaw(verdict([](PlanBuilder& plan, Slice theirs) {
                plan.reduce(out.part(4, 8), theirs.part(4, 8), in.part(4, 8));
              }),
              wrong_result, "cuts an element of 8 bytes");
  expect_flaw(verdict([](PlanBuilder& plan, Slice theirs) {
                plan.reduce(out.part(0, 8), theirs.part(8, 8), in.part(8, 8));
              }),
              wrong_result, "holds byte 8 of (r0 op r1)");
}

TEST(Verifier, CutsShortAResultThatDoublesWithEachStep) {
  const auto doubling = [](PlanBuilder& plan) {
    plan.copy(out, exchange(plan));
    for (int step = 0; step < 100; ++step) plan.reduce(out, out, out);
  };
  expect_flaw(with_plan(allreduce, 1, doubling), wrong_result, "...");
}

TEST(Verifier, FindsOperandsOutOfOrder) {
  const auto swapped = [](PlanBuilder& plan) { plan.reduce(out, in, exchange(plan)); };
  expect_flaw(with_plan(allreduce, 1, swapped), operand_order, "(r1 op r0)");
  Scenario commutative = allreduce;
  commutative.commutative = true;
  expect_flaw(with_plan(commutative, 1, swapped), different_bits,
              "(r0 op r1) on rank 0 but (r1 op r0) on rank 1");
}

TEST(Verifier, FindsDifferentBrackets) {
  expect_flaw(with_plan({Collective::allreduce, 3, 16, Medium::bank}, 2,
                        [](PlanBuilder& plan) {
                          plan.copy(slot(2), in);
                          plan.signal(0, {slot(2)});
                          for (const int rank : {1, 0}) {
                            plan.wait(Rank{rank}, 0, {slot(rank)});
                            plan.reduce(out, slot(rank), rank == 1 ? in : out);
                          }
                        }),
              different_bits, "(r0 op (r1 op r2)) on rank 2");
}

TEST(Verifier, FindsAFlawInAnyFragment) {
  const Scenario longer{Collective::bcast, 2, 20'000, Medium::bank};
  expect_flaw(with_edit(longer, 1, [](Schedule& s) { s.body = s.last; }), wrong_result,
              "fragment 0");
  expect_flaw(with_edit(longer, 1, [](Schedule& s) { s.last = s.body; }), out_of_bounds,
              "fragment 2");
}

TEST(Verifier, FindsUndefinedReads) {
  expect_flaw(with_plan(bcast, 0, [](PlanBuilder& plan) { plan.send(plan.scratch(16), Rank{1}); }),
              undefined_read, "bytes of scratch[0]+0:16 that nothing has written");
}

TEST(Verifier, FindsForbiddenWrites) {
  expect_flaw(with_plan(allreduce, 1, [](PlanBuilder& plan) { plan.copy(in, exchange(plan)); }),
              forbidden_write, "writes the input");
  expect_flaw(with_edit(bank_allreduce, 0, [](Schedule& s) { s.last.steps[0].target.block = 1; }),
              forbidden_write, "another's slot");
  expect_flaw(with_plan({Collective::exscan, 1, 16, Medium::messages, 0, true}, 0,
                        [](PlanBuilder& plan) { plan.copy(out, plan.scratch(16)); }),
              forbidden_write, "must be left alone");
}

TEST(Verifier, FindsSlicesOutOfBounds) {
  const auto receives_into = [](Slice slice) {
    return with_plan(bcast, 1, [&](PlanBuilder& plan) { plan.recv(slice, Rank{0}); });
  };
  expect_flaw(receives_into(out.part(1, 16)), out_of_bounds, "output[0]+1:16, where it has 16");
  expect_flaw(receives_into({Space::scratch, 0, 0, 16}), out_of_bounds, "where it has 0");
  expect_flaw(receives_into(slot(1)), out_of_bounds, "where it has 0");
  expect_flaw(with_edit(bank_bcast, 0, [](Schedule& s) { s.last.steps[0].target.offset = 4090; }),
              out_of_bounds, "where it has 4096");
  expect_flaw(with_plan({Collective::reduce, 2, 16}, 1,
                        [](PlanBuilder& plan) {
                          plan.copy(out, in);
                          plan.send(out, Rank{0});
                        }),
              out_of_bounds, "output[0]+0:16, where it has 0");
}

TEST(Verifier, FindsMessagesOfDifferentSizes) {
  expect_flaw(with_plan(bcast, 0, [](PlanBuilder& plan) { plan.send(out.part(0, 8), Rank{1}); }),
              size_mismatch, "does not fit rank 1 step 0 (recv output[0]+0:16 from rank 0");
}

TEST(Verifier, FindsStepsThatNothingAnswers) {
  expect_flaw(with_plan(bcast, 1, [](PlanBuilder&) {}), deadlock, "answers rank 0 step 0 (send");
  expect_flaw(with_plan(bank_bcast, 0, [](PlanBuilder&) {}), deadlock, "rank 1 step 0 (wait");
}

// Both ranks of a barrier run what `write` writes, given the other's rank.
std::optional<Flaw> barrier_of(Medium medium, void (*write)(PlanBuilder&, Rank)) {
  Cast cast{{Collective::barrier, 2, 0, medium}};
  for (const int rank : {0, 1}) {
    PlanBuilder plan;
    write(plan, Rank{1 - rank});
    editable(cast.ranks[rank]).last = std::move(plan).finish();
  }
  return verify(cast.ranks);
}

TEST(Verifier, FindsADeadlockThatBufferingWouldHide) {
  expect_flaw(barrier_of(Medium::messages,
                         [](PlanBuilder& plan, Rank other) {
                           const StepIndex send = plan.send_token(other);
                           plan.after(plan.recv_token(other), send);
                         }),
              deadlock, "cannot finish before rank 1 step 0 (send a token to rank 0");
}

TEST(Verifier, FindsADeadlockInTheOrderWritten) {
  expect_flaw(barrier_of(Medium::bank,
                         [](PlanBuilder& plan, Rank other) {
                           plan.wait(other, 0);
                           plan.signal(0);
                         }),
              deadlock, "cannot finish before rank 1 step 1 (signal counter 0)");
}

TEST(Verifier, FindsABarrierThatLeaks) {
  const Scenario barrier{
      .kind = Collective::barrier,
      .ranks = 4,
      .forced = Selection{&find_algorithm(Collective::barrier, "dissemination")}};
  expect_flaw(with_edit(barrier, 1, forget_dependencies), wrong_result,
              "rank 3 can leave before rank 0 enters");
}

TEST(Verifier, FindsAFanThatLeaks) {
  const auto verdict = [](Collective kind) {
    return with_edit(
        {.kind = kind, .ranks = 4, .forced = Selection{&find_algorithm(kind, "knomial")}}, 2,
        forget_dependencies);
  };
  expect_flaw(verdict(Collective::fanin), wrong_result, "rank 0 can leave before rank 3 enters");
  expect_flaw(verdict(Collective::fanout), wrong_result, "rank 3 can leave before rank 0 enters");
}

TEST(Verifier, FindsRacesWithinARank) {
  expect_flaw(with_edit(allreduce, 1, forget_dependencies), race, "rank 1 step 2 (reduce");
}

TEST(Verifier, FindsRacesOnTheBank) {
  expect_flaw(with_plan(bank_bcast, 1, [](PlanBuilder& plan) { plan.copy(out, slot(0)); }), race,
              "rank 0 step 0 (copy bank[0]+0:16");
  const auto root_runs = [](auto write) { return with_plan(bank_bcast, 0, write); };
  expect_flaw(root_runs([](PlanBuilder& plan) {
                plan.copy(slot(0), out);
                plan.signal(0);  // publishes nothing
              }),
              race, "rank 1 step 1");
  expect_flaw(root_runs([](PlanBuilder& plan) {
                plan.copy(slot(0), out);
                plan.signal(0, {slot(0)});
                plan.copy(slot(0), out);  // while it is being read
              }),
              race, "rank 0 step 2");
}

void skip_wait_for_slot(Schedule& schedule) { schedule.last.writes_bank = false; }

TEST(Verifier, FindsASlotReusedTooSoon) {
  expect_flaw(with_edit(bank_bcast, 0, skip_wait_for_slot), bank_reuse,
              "can overtake rank 1 step 1 (copy output[0]+0:16 = bank[0]+0:16)");
  expect_flaw(with_edit({Collective::barrier, 2, 0, Medium::bank}, 1, skip_wait_for_slot),
              bank_reuse, "rank 1 step 0 (signal counter 0)");
}

// A rank that has heard from all others in this call knows that they have left the earlier ones.
TEST(Verifier, AcceptsASlotThatTheCallItselfShowsToBeFree) {
  const Scenario tree{.kind = Collective::barrier,
                      .ranks = 4,
                      .medium = Medium::bank,
                      .forced = Selection{&find_algorithm(Collective::barrier, "bank_tree"),
                                          {BankRing::short_slots}}};
  EXPECT_FALSE(with_edit(tree, 0, skip_wait_for_slot));
  expect_flaw(with_edit(tree, 2, skip_wait_for_slot), bank_reuse, "can overtake rank 0");
}

TEST(Verifier, FindsRanksThatDisagree) {
  expect_flaw(with_edit(bank_bcast, 1, [](Schedule& s) { s.ring = BankRing::long_slots; }),
              disagreement, "rank 1 runs bank_flat in 1 fragments of 16 bytes in long slots");
}

TEST(Verifier, FindsBrokenRules) {
  expect_flaw(with_edit(bcast, 0, [](Schedule& s) { s.last.has_messages = false; }), malformed,
              "claims no messages");
  expect_flaw(with_plan(bank_bcast, 0,
                        [](PlanBuilder& plan) {
                          plan.signal(0);
                          plan.signal(0);
                        }),
              malformed, "repeats");
  expect_flaw(with_plan(bcast, 1,
                        [](PlanBuilder& plan) {
                          plan.recv(out, Rank{0});
                          plan.copy(out.part(0, 8), out.part(4, 8));
                        }),
              malformed, "overlaps");
}

Scenario mapped(Collective kind, bool in_place = false) {
  return {.kind = kind,
          .ranks = 2,
          .bytes = 16,
          .medium = Medium::bank,
          .in_place = in_place,
          .forced = Selection{algorithms_of(kind, Family::mapped).data()}};
}

TEST(Verifier, FindsRacesInAPeersBuffer) {
  // Rank 0 writes the first half of both outputs.
  Scenario long_bcast = mapped(Collective::bcast);
  long_bcast.bytes = threshold::mapped_writes_from;
  expect_flaw(with_plan(long_bcast, 1,
                        [&](PlanBuilder& plan) {
                          const Slice all{Space::output, 0, 0, long_bcast.bytes};
                          plan.open(Space::peer_output, {all});
                          plan.copy(all, {Space::peer_output, 0, 0, all.size});
                        }),
              race, "peer_output[1]");
  // In place, rank 0 reads the block that rank 1's result replaces.
  expect_flaw(with_plan(mapped(Collective::reduce_scatter_block, true), 1,
                        [](PlanBuilder& plan) {
                          plan.open(Space::peer_input, {out, true});
                          plan.reduce(out, {Space::peer_input, 0, 0, 16},
                                      {Space::output, 1, 0, 16});
                        }),
              race, "peer_input[1]");
}

TEST(Verifier, KeepsStepsToWhatAPeerHasOpened) {
  const auto close = [](Schedule& schedule) { schedule.last.opened = {}; };
  expect_flaw(with_edit(mapped(Collective::allreduce), 1, close), out_of_bounds,
              "rank 1 has opened 0 bytes");
  const auto write_input = [](PlanBuilder& plan) {
    plan.open(Space::peer_input, {in});
    plan.copy({Space::peer_input, 0, 0, 16}, in);
  };
  expect_flaw(with_plan(mapped(Collective::gather), 1, write_input), forbidden_write,
              "another's input");
  expect_flaw(with_plan(bank_bcast, 1,
                        [](PlanBuilder& plan) { plan.copy(out, {Space::peer_output, 0, 0, 16}); }),
              malformed, "no peer of a mapped schedule");
}

}  // namespace
}  // namespace weft::impl
