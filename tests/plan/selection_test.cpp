// What makes schedules fast and small, beyond being right.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <weft/error.hpp>

#include "plan/select/catalog.hpp"
#include "plan/select/selection.hpp"
#include "plan/select/thresholds.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::impl {
namespace {

using enum Action;
using testing::ElementsAre;
using threshold::kib;

constexpr std::size_t mib = kib * kib;

std::vector<Action> actions_of(const Plan& plan) {
  std::vector<Action> actions;
  actions.reserve(plan.steps.size());
  for (const Step& step : plan.steps) actions.push_back(step.action);
  return actions;
}

Ref<const Schedule> schedule_of(const Scenario& scenario, int rank = 0) {
  return Cast{scenario}.ranks[rank].schedule;
}

TEST(Selection, ShortAllreduceOnTwoRanksTakesFourSteps) {
  for (const bool in_place : {false, true}) {
    for (const int rank : {0, 1}) {
      const auto schedule =
          schedule_of({Collective::allreduce, 2, 8, Medium::bank, 0, in_place}, rank);
      EXPECT_THAT(actions_of(schedule->last), ElementsAre(copy, signal, wait, reduce));
      EXPECT_EQ(schedule->ring, BankRing::short_slots);
      EXPECT_EQ(schedule->last.scratch_size, 0U);
    }
  }
}

// These were measured to be the quickest, so a change to the model must keep them.
TEST(Selection, TwoRanksOfANodeUseTheBankDirectly) {
  using C = Collective;
  EXPECT_EQ(select({.kind = C::barrier, .ranks = 2, .may_use_bank = true}).algorithm->name,
            "bank_flat");
  for (std::size_t bytes = 8; bytes <= 64 * mib; bytes *= 2) {
    const auto chosen = [&](C kind) {
      return select({.kind = kind, .ranks = 2, .bytes = bytes, .may_use_bank = true})
          .algorithm->name;
    };
    for (const C kind : {C::bcast, C::allreduce, C::allgather, C::alltoall, C::gather, C::scatter,
                         C::reduce_scatter_block}) {
      EXPECT_EQ(chosen(kind), "bank_flat") << name_of(kind) << " of " << bytes;
    }
    EXPECT_EQ(chosen(C::reduce), "bank_tree") << bytes;
    EXPECT_EQ(chosen(C::reduce_scatter), bytes <= 128 << 10 ? "bank_flat" : "direct") << bytes;
    for (const C kind : {C::allgatherv, C::alltoallv}) {
      EXPECT_EQ(chosen(kind), "direct") << name_of(kind) << " of " << bytes;
    }
  }
}

TEST(Selection, BankPlansHaveNoMessagesAndOnlyReductionsNeedScratch) {
  using C = Collective;
  for (const C kind : {C::barrier, C::bcast, C::reduce, C::allreduce, C::allgather, C::alltoall}) {
    for (const std::size_t bytes : {std::size_t{8}, mib}) {
      Scenario scenario{kind, 12, bytes, Medium::bank};
      const Cast cast{scenario};
      for (const Participant& rank : cast.ranks) {
        EXPECT_NE(rank.schedule->ring, BankRing::none);
        EXPECT_FALSE(rank.schedule->last.has_messages);
        // A tree of sums holds one partial result for each level.
        EXPECT_LE(rank.schedule->last.scratch_size,
                  is_reduction(kind) ? 4 * (rank.schedule->fragment_size + 64) : 0);
      }
      scenario.lacks_bank = true;
      EXPECT_EQ(schedule_of(scenario)->ring, BankRing::none);
    }
  }
}

TEST(Selection, ReadersOfABroadcastNeedNoSlot) {
  const Cast cast{{Collective::bcast, 3, 8, Medium::bank}};
  EXPECT_TRUE(cast.ranks[0].schedule->last.writes_bank);
  EXPECT_FALSE(cast.ranks[1].schedule->last.writes_bank);
}

TEST(Selection, LongBankCallsTakeEighthsWithinTheirLimits) {
  const auto fragment = [](Collective kind, std::size_t bytes) -> std::size_t {
    return schedule_of({kind, 2, bytes, Medium::bank})->fragment_size;
  };
  using namespace threshold;
  EXPECT_EQ(fragment(Collective::bcast, 2 * bank_rooted_fragment_from), bank_rooted_fragment_from);
  EXPECT_EQ(fragment(Collective::bcast, bank_fragments * 32 * kib), 32 * kib);
  EXPECT_EQ(fragment(Collective::allreduce, 2 * bank_symmetric_fragment_from),
            bank_symmetric_fragment_from);
  EXPECT_EQ(fragment(Collective::allgather, 64 * mib), shape_of(BankRing::long_slots).slot_size);
}

TEST(Selection, SingleCopyExchangesPostMessagesBeforeTheLocalCopy) {
  for (const Collective kind : {Collective::allgather, Collective::alltoall}) {
    const auto schedule = schedule_of({kind, 3, threshold::single_copy_from, Medium::single_copy});
    EXPECT_THAT(actions_of(schedule->last), ElementsAre(send, send, recv, recv, copy));
    EXPECT_THAT(schedule->last.dependency_counts, testing::Each(0U));
  }
}

TEST(Selection, ScratchDoesNotGrowWithALongReduction) {
  using C = Collective;
  for (const C kind : {C::reduce, C::allreduce, C::scan, C::exscan, C::reduce_scatter_block}) {
    for (const int ranks : {2, 7, 40}) {
      const Cast cast{{kind, ranks, 4096 * mib, Medium::messages, 1, true}};
      for (const Participant& rank : cast.ranks) {
        EXPECT_LE(rank.schedule->body.scratch_size, 3 * threshold::reduction_fragment);
        EXPECT_LE(rank.schedule->last.scratch_size, 3 * threshold::reduction_fragment);
      }
    }
  }
}

TEST(Selection, OnlyCallsThatAreEmptyOnEveryRankHaveNoFragments) {
  EXPECT_EQ(schedule_of({Collective::allreduce, 3, 0})->fragments, 0U);
  EXPECT_EQ(schedule_of({Collective::barrier, 1})->fragments, 0U);
  EXPECT_EQ(schedule_of({Collective::alltoallv, 3, 0})->fragments, 1U);
}

TEST(Selection, PlansForAMillionRanksAreLogarithmic) {
  using C = Collective;
  for (const C kind : {C::barrier, C::bcast, C::reduce, C::allreduce, C::scan, C::allgather}) {
    for (const std::size_t bytes : {std::size_t{8}, 64 * mib}) {
      for (const int rank : {0, 1, 654'321, 999'999}) {
        const auto schedule = make_schedule({.kind = kind, .block_size = Bytes{bytes}},
                                            {.size = 1'000'000, .self = Rank{rank}});
        EXPECT_LE(schedule->last.steps.size(), 6 * 20U) << name_of(kind);
      }
    }
  }
}

TEST(Selection, NeverTakesWhatRunsOnlyWhenAskedFor) {
  for (const int ranks : {2, 9, 1000, 5000, 1'000'000}) {
    for (const int nodes : {1, ranks}) {
      for (std::size_t bytes = 1; bytes <= mib; bytes *= 16) {
        const SelectionKey key{.kind = Collective::alltoall,
                               .ranks = ranks,
                               .bytes = bytes,
                               .layout = {.nodes = nodes}};
        EXPECT_THAT(select(key).algorithm->name,
                    testing::Not(testing::AnyOf("bruck_remote", "onesided")))
            << bytes << " bytes on " << ranks << " ranks";
      }
    }
  }
}

TEST(Selection, RingsStopBeforeTheirOrdinalsRunOut) {
  SelectionKey key{
      .kind = Collective::allgather, .ranks = threshold::linear_ranks_up_to, .bytes = mib};
  const Policy policy{parse_forced("allgather=ring")};
  key.policy = &policy;
  EXPECT_EQ(select(key).algorithm->name, "ring");
  key.ranks = 40'000;
  EXPECT_FALSE(select(key).algorithm->traits.is_linear);
}

TEST(Catalog, HasACostForEveryAlgorithmWithARival) {
  for (const Collective kind : all_collectives()) {
    const auto algorithms = algorithms_of(kind);
    ASSERT_FALSE(algorithms.empty()) << name_of(kind);
    for (const Algorithm& algorithm : algorithms) {
      EXPECT_TRUE(algorithms.size() == 1 || algorithm.add_cost != Algorithm::unrivalled)
          << name_of(kind) << "=" << algorithm.name;
    }
  }
  EXPECT_EQ(all_collectives().size(), collective_records.size());
}

TEST(Catalog, JudgesAnAlgorithmByItsRecordWhateverItsName) {
  const Policy policy{.reproducible = true};
  for (const Collective kind : all_collectives()) {
    const SelectionKey key{
        .kind = kind, .ranks = 8, .bytes = mib, .may_use_bank = true, .policy = &policy};
    for (const Algorithm& algorithm : algorithms_of(kind)) {
      Algorithm renamed = algorithm;
      renamed.name = "recursive_impostor";
      SCOPED_TRACE(algorithm.name);
      EXPECT_EQ(why_unsupported(renamed, 2, key), why_unsupported(algorithm, 2, key));
      EXPECT_EQ(cut_for(renamed, key).fragment_size, cut_for(algorithm, key).fragment_size);
    }
  }
}

TEST(Catalog, NamesTheFlatBankPlansForOtherLayers) {
  const TeamInfo team_info{.size = 3, .has_bank = true};
  const Cut cut{BankRing::short_slots};
  const auto gather = make_schedule({.kind = Collective::allgather, .block_size = Bytes{8}},
                                    team_info, {&flat_bank_allgather, cut});
  EXPECT_THAT(actions_of(gather->last), ElementsAre(copy, signal, copy, wait, copy, wait, copy));
  const auto barrier =
      make_schedule({.kind = Collective::barrier}, team_info, {&flat_bank_barrier, cut});
  EXPECT_THAT(actions_of(barrier->last), ElementsAre(signal, wait, wait));
}

TEST(Catalog, NamesTheValidAlgorithms) {
  EXPECT_THAT([] { find_algorithm(Collective::scan, "ring"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(
                  "scan has no algorithm 'ring'; it has recursive_doubling, chain")));
}

}  // namespace
}  // namespace weft::impl
