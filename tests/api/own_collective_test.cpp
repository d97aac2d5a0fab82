// The public plan builder: running a program's own plans, verifying them, and refusing bad ones.
#include "api/fixture.hpp"

namespace weft::test {
namespace {

using OwnCollective = Api;

Rank ahead_of(const PlanBuilder& plan, int distance) {
  return Rank{(plan.rank() + plan.size() + distance) % plan.size()};
}

void shift_round_ring(PlanBuilder& plan) {
  plan.send(plan.input(), ahead_of(plan, 1));
  plan.receive(plan.output(), ahead_of(plan, -1));
}

void combine_with_previous(PlanBuilder& plan) {
  const Slice theirs = plan.scratch(plan.input().size());
  plan.send(plan.input(), ahead_of(plan, 1));
  plan.receive(theirs, ahead_of(plan, -1));
  plan.reduce(plan.output(), theirs, plan.input());
}

void pass_token_along(PlanBuilder& plan) {
  const Step heard = plan.receive_token(plan.rank() > 0 ? ahead_of(plan, -1) : no_rank);
  if (plan.rank() + 1 < plan.size()) plan.after(plan.send_token(ahead_of(plan, 1)), heard);
}

int append_digit(int first, int second) { return 10 * first + second; }

TEST_F(OwnCollective, MovesBuffersWhoseSizesDiffer) {
  for (const int length : {0, 3, 100'000}) {
    Ints received(length + previous);
    world.run(shift_round_ring, count_from(me, length + me), received);
    EXPECT_EQ(received, count_from(previous, length + previous));
  }
}

TEST_F(OwnCollective, ReducesInOrderWithLayoutsAndInPlace) {
  const Ints mine{me, 1};
  Ints spread(4, -1);
  world.run(combine_with_previous, mine, strided<int>({.count = 2, .stride = 2}).of(spread),
            append_digit);
  EXPECT_EQ(spread, (Ints{10 * previous + me, -1, 11, -1}));

  Ints data(50'000, me);
  world.run_in_place(combine_with_previous, data, sum);
  EXPECT_EQ(data, Ints(50'000, previous + me));
}

TEST_F(OwnCollective, CountsSlicesInValues) {
  std::vector<double> data{1, 2, 3};
  world.run_in_place(
      [](PlanBuilder& plan) {
        const Slice kept = plan.scratch(3);
        plan.copy(kept, plan.input());
        plan.copy(plan.output().part(0, 2), kept.part(1, 2));
        plan.copy(plan.output().part(2, 1), kept.part(0, 1));
      },
      data);
  EXPECT_THAT(data, testing::ElementsAre(2, 3, 1));
}

TEST_F(OwnCollective, RunsBesideOthersAndIsWrittenOnceIfPersistent) {
  int written = 0;
  int mine = 0;
  int shifted = -1;
  Request again = world.persistent_run(
      [&](PlanBuilder& plan) {
        ++written;
        shift_round_ring(plan);
      },
      mine, shifted);
  for (int round = 0; round < 3; ++round) {
    mine = me + round;
    int pair = me;
    int total = 1;
    again.start();
    std::array requests{world.irun_in_place(combine_with_previous, pair, append_digit),
                        world.iallreduce(total, sum), world.irun(pass_token_along)};
    wait_all(requests);
    again.wait();
    EXPECT_EQ((Ints{shifted, pair, total}), (Ints{previous + round, 10 * previous + me, ranks}));
  }
  EXPECT_EQ(written, 1);
}

TEST_F(OwnCollective, RefusesAStepThatCannotRunBeforeAnyHasRun) {
  const Ints in{1, 2, 3, 4};
  Ints out(4, -1);
  Slice foreign;
  world.run([&](PlanBuilder& plan) { foreign = plan.scratch(9); });
  using P = PlanBuilder&;
  const auto run = [&](const Algorithm& last_step) {
    const auto whole = [&](P p) {
      p.copy(p.output(), p.input());
      last_step(p);
    };
    world.run(whole, in, out);
  };
  EXPECT_ERROR(buffer, "weft::run on rank", run([](P p) { p.receive(p.input(), Rank{0}); }));
  EXPECT_ERROR(buffer, "has no 2 values from 3 on",
               run([](P p) { p.send(p.input().part(3, 2), Rank{0}); }));
  EXPECT_ERROR(buffer, "partly overlaps",
               run([](P p) { p.copy(p.output().part(0, 2), p.output().part(1, 2)); }));
  EXPECT_ERROR(buffer, "another plan", run([&](P p) { p.send(foreign, Rank{0}); }));
  EXPECT_ERROR(count, "has 4 values, but its operand has 1",
               run([](P p) { p.copy(p.output(), p.scratch(1)); }));
  EXPECT_ERROR(rank, "names rank", run([](P p) { p.send_token(Rank{p.size()}); }));
  EXPECT_ERROR(rank, "names rank -2", run([](P p) { p.receive_token(any_source); }));
  EXPECT_ERROR(operation, "no operator", run(combine_with_previous));
  EXPECT_ERROR(memory, "no scratch", run([](P p) { p.send(p.scratch(SIZE_MAX / 2), Rank{0}); }));
  EXPECT_ERROR(argument, "cannot follow",
               run([](P p) { p.after(Step{0}, p.send_token(Rank{0})); }));
  EXPECT_ERROR(argument, "empty function", world.run(Algorithm{}));
  EXPECT_ERROR(buffer, "overlap", world.run(shift_round_ring, out, out));
  EXPECT_EQ(out, Ints(4, -1));

  world.run(shift_round_ring, in, out);
  EXPECT_EQ(out, in);
}

// On 3 ranks, of which each result combines these, counted from its own rank.
std::string verdict_on(const Algorithm& algorithm, const Ints& distances, Contract contract = {}) {
  contract.input_size = contract.output_size = 2;
  const auto contract_of = [&](Rank rank) {
    contract.results = {{.count = 2}};
    for (const int distance : distances) {
      contract.results[0].ranks.emplace_back((rank + 3 + distance) % 3);
    }
    return contract;
  };
  return verify(algorithm, 3, contract_of).value_or("right");
}

TEST(OwnVerdict, TellsRightFromWrong) {
  using testing::HasSubstr;
  EXPECT_EQ(verdict_on(shift_round_ring, {-1}), "right");
  EXPECT_THAT(verdict_on(shift_round_ring, {1}), HasSubstr("of r1, but holds byte 0 of r2"));
  EXPECT_THAT(verdict_on(shift_round_ring, {-1}, {.in_place = true}),
              HasSubstr("cannot finish before"));

  EXPECT_EQ(verdict_on(combine_with_previous, {-1, 0}), "right");
  EXPECT_EQ(verdict_on(combine_with_previous, {-1, 0}, {.in_place = true}), "right");
  EXPECT_THAT(verdict_on(combine_with_previous, {0, -1}), HasSubstr("(r2 op r0)"));
  EXPECT_EQ(verdict_on(combine_with_previous, {0, -1}, {.commutative = true}), "right");

  EXPECT_THAT(verdict_on([](PlanBuilder& p) { p.copy(p.output(), p.scratch(2)); }, {0}),
              HasSubstr("nothing has written"));
  EXPECT_THAT(verdict_on([](PlanBuilder& p) { p.send_token(Rank{p.rank() + 1}); }, {0}),
              HasSubstr("rank 2 of 3 has no plan: a step names rank 3"));
}

TEST(OwnVerdict, ChecksWhomARankAwaits) {
  const auto awaiting = [](int rank) {
    return [rank](Rank) { return Contract{.awaited = {Rank{rank}}}; };
  };
  EXPECT_EQ(verify(pass_token_along, 5, awaiting(0)), std::nullopt);
  EXPECT_THAT(verify(pass_token_along, 5, awaiting(1)).value_or(""),
              testing::HasSubstr("rank 0 can leave before rank 1 enters"));
}

TEST(OwnVerdict, RefusesAContractThatMeansNothing) {
  const auto with = [](int ranks, const std::vector<Contract::Result>& results) {
    return verify(pass_token_along, ranks,
                  [&](Rank) { return Contract{.output_size = 4, .results = results}; });
  };
  const std::vector first{Rank{0}};
  EXPECT_ERROR(argument, "1 to 4096 ranks", with(0, {}));
  EXPECT_ERROR(argument, "1 to 4096 ranks", with(most_verified_ranks + 1, {}));
  EXPECT_ERROR(rank, "names rank 2", with(2, {{0, 4, {Rank{2}}}}));
  EXPECT_ERROR(buffer, "no 2 values from 3 on", with(2, {{3, 2, first}}));
  EXPECT_ERROR(argument, "from no rank", with(2, {{0, 4}}));
  EXPECT_ERROR(argument, "two results for value 2", with(2, {{0, 3, first}, {2, 2, first}}));
}

}  // namespace
}  // namespace weft::test
