// Proves what selection chooses on both sides of each limit. `weft verify` forces each algorithm.
#include <gtest/gtest.h>

#include <set>

#include "plan/select/catalog.hpp"
#include "plan/select/selection.hpp"
#include "plan/select/thresholds.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::impl {
namespace {

using enum Collective;
using namespace threshold;

constexpr std::array media{Medium::messages, Medium::bank, Medium::single_copy};
constexpr std::size_t short_slot = shape_of(BankRing::short_slots).slot_size;
constexpr std::size_t long_slot = shape_of(BankRing::long_slots).slot_size;

// Returns the algorithm.
std::string_view prove(const Scenario& scenario) {
  const Cast cast{scenario};
  if (const auto flaw = verify(cast.ranks)) {
    throw std::logic_error{describe(scenario) + "\n" + flaw->counterexample};
  }
  return cast.ranks[0].schedule->algorithm;
}

// For every root of a few ranks and three of many, in place and not.
std::string_view prove_variants(Scenario scenario) {
  const int roots = has_root(scenario.kind) ? scenario.ranks : 1;
  const int stride = roots <= 9 ? 1 : (roots - 1) / 2;
  std::string_view algorithm;
  for (scenario.root = 0; scenario.root < roots; scenario.root += stride) {
    scenario.in_place = false;
    algorithm = prove(scenario);
    scenario.in_place = may_be_in_place(scenario.kind);
    if (scenario.in_place) prove(scenario);
  }
  return algorithm;
}

// Both sides of a size at which selection changes its mind, in each octave that has one.
std::set<std::size_t> telling_sizes(Scenario scenario) {
  const std::size_t ranks = scenario.ranks;
  const std::size_t element = scenario.element;
  const auto outcome = [&](std::size_t bytes) {
    const Selection selection = select({scenario.kind, scenario.ranks, bytes, element,
                                        scenario.medium != Medium::messages && ranks > 1,
                                        scenario.medium == Medium::single_copy});
    const std::size_t fragment = selection.cut.fragment_size;
    return std::tuple{selection.algorithm, selection.radix, selection.cut.ring,
                      fragment != 0 && fragment < bytes};
  };
  std::set<std::size_t> sizes{0, element, 5 * element, 1025 * kib};
  for (std::size_t octave = element; octave <= 512 * kib; octave *= 2) {
    std::size_t below = octave;
    std::size_t above = 2 * octave;
    if (outcome(below) == outcome(above)) continue;
    while (above - below > element) {
      const std::size_t middle = (below + above) / 2;
      (outcome(middle) == outcome(below) ? below : above) = middle;
    }
    sizes.insert({below, above});
  }
  return sizes;
}

class EveryCollective : public testing::TestWithParam<Collective> {};

TEST_P(EveryCollective, IsRightAsSelected) {
  for (const int ranks : {1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 33}) {
    for (const Medium medium : media) {
      Scenario scenario{.kind = GetParam(), .ranks = ranks, .medium = medium};
      scenario.element = is_reduction(scenario.kind) ? 8 : 1;
      for (const std::size_t bytes : telling_sizes(scenario)) {
        scenario.bytes = bytes;
        prove_variants(scenario);
      }
    }
  }
}

TEST_P(EveryCollective, IsRightOnAFullNode) {
  for (const std::size_t bytes : {std::size_t{8}, 2 * kib, 66 * kib}) {
    prove({.kind = GetParam(),
           .ranks = 128,
           .bytes = bytes,
           .medium = Medium::bank,
           .root = 77,
           .element = 8});
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryCollective,
                         testing::Values(barrier, fanin, fanout, bcast, reduce, allreduce, scan,
                                         exscan, reduce_scatter_block, gather, scatter, allgather,
                                         alltoall, gatherv, scatterv, allgatherv, alltoallv,
                                         reduce_scatter),
                         [](const auto& test) { return std::string{name_of(test.param)}; });

TEST(Mapped, IsRightInTheFragmentsThatItChooses) {
  int proved = 0;
  for (const Collective kind : all_collectives()) {
    if (algorithms_of(kind, Family::mapped).empty()) continue;
    for (const int ranks : {2, 3, 7, 33}) {
      for (const std::size_t element : {std::size_t{12}, mapped_piece + 4}) {
        Scenario scenario{
            .kind = kind, .ranks = ranks, .bytes = 1100 * kib, .medium = Medium::bank};
        scenario.element = is_reduction(kind) ? element : 1;
        scenario.forced = select_in(Family::mapped, {.kind = kind, .in_place = true},
                                    {.kind = kind, .ranks = ranks, .element = scenario.element});
        proved += prove_variants(scenario) == "mapped" ? 1 : 0;
      }
    }
  }
  EXPECT_EQ(proved, 9 * 4 * 2);
}

TEST(Mapped, ReplacesOnlyLongCallsOnOneNodeThatNobodyHasForced) {
  const auto may_be_mapped = [](const Call& call, const TeamInfo& team_info) {
    SelectionTrace trace;
    return make_schedule(call, team_info, trace)->may_be_mapped;
  };
  const Call call{.kind = allreduce, .block_size = Bytes{mapped_from}};
  TeamInfo team_info{.size = 4, .has_bank = true};
  EXPECT_TRUE(may_be_mapped(call, team_info));
  EXPECT_FALSE(may_be_mapped({.kind = allreduce, .block_size = Bytes{mapped_from - 1}}, team_info));
  EXPECT_FALSE(may_be_mapped({.kind = scan, .block_size = call.block_size}, team_info));
  EXPECT_FALSE(may_be_mapped({.kind = allreduce, .lacks_bank = true, .block_size = call.block_size},
                             team_info));
  EXPECT_FALSE(may_be_mapped(call, {.size = 4}));
  const Placement two_nodes = Placement::in_blocks(4, 2);
  EXPECT_FALSE(may_be_mapped(call, {.size = 4, .has_bank = true, .placement = &two_nodes}));

  Policy policy{.rules = parse_forced("allreduce=recursive_king:2")};
  team_info.policy = &policy;
  EXPECT_FALSE(may_be_mapped(call, team_info));
  policy.rules[0].line = 1;  // of a tuning file
  EXPECT_TRUE(may_be_mapped(call, team_info));
  policy.rules = parse_forced("allreduce=ring");
  policy.rules[0].line = 1;
  EXPECT_FALSE(may_be_mapped(call, team_info)) << "it would give other bits";
}

TEST(Reductions, KeepElementsWholeWhateverTheirSize) {
  for (const Collective kind :
       {reduce, allreduce, scan, exscan, reduce_scatter_block, reduce_scatter}) {
    for (const std::size_t element : {std::size_t{3}, std::size_t{20}, short_slot + 1, long_slot,
                                      long_slot + 1, reduction_fragment + 7}) {
      for (const int ranks : {2, 3, 10}) {
        for (const Medium medium : {Medium::messages, Medium::bank}) {
          for (const std::size_t bytes : {element, 3 * element + 600 * kib}) {
            prove_variants({kind, ranks, bytes, medium, /*root=*/0, false, false, false, element});
          }
        }
      }
    }
  }
}

TEST(InPlace, MayDifferFromRankToRank) {
  for (const Collective kind :
       {allreduce, scan, exscan, reduce_scatter_block, reduce_scatter, allgather, alltoall}) {
    for (const Medium medium : media) {
      for (const std::size_t bytes : {std::size_t{8}, 600 * kib}) {
        Cast cast{{kind, 7, bytes, medium}};
        for (const int rank : {1, 2, 5}) {
          Participant& mixed = cast.ranks[rank];
          mixed.call.in_place = true;
          mixed.schedule = make_schedule(mixed.call, mixed.team_info);
        }
        if (const auto flaw = verify(cast.ranks)) ADD_FAILURE() << flaw->counterexample;
      }
    }
  }
}

void prove_neighbors(const Neighborhoods& topology) {
  for (const Collective kind :
       {neighbor_allgather, neighbor_alltoall, neighbor_allgatherv, neighbor_alltoallv}) {
    for (const std::size_t bytes : {std::size_t{0}, std::size_t{24}, 1024 * kib}) {
      prove({.kind = kind,
             .ranks = static_cast<int>(topology.sources.size()),
             .bytes = bytes,
             .medium = Medium::bank,
             .topology = topology});
    }
  }
}

TEST(Neighbors, AreRightOnGridsOfAnyExtent) {
  for (int rows = 1; rows <= 3; ++rows) {
    for (int columns = 1; columns <= 3; ++columns) {
      prove_neighbors(grid_of(rows, columns, true));
      prove_neighbors(grid_of(rows, columns, false));
    }
  }
}

TEST(Neighbors, AreRightOnGraphsWithRepeatsLoopsAndGaps) {
  for (int trial = 0; trial < 90; ++trial) prove_neighbors(random_graph(1 + trial % 9, trial / 2));
}

}  // namespace
}  // namespace weft::impl
