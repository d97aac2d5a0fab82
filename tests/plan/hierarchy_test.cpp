// Proves the hierarchical algorithms on uneven placements, with every algorithm in every stage.
#include "plan/select/selection.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plan/verify/scenario.hpp"

namespace weft::impl {
namespace {

using enum Collective;

constexpr std::size_t element = 12;

/// Returns the algorithm that ran.
std::string_view prove_placed(Scenario scenario, const Placement& placement, const Policy& policy) {
  scenario.ranks = placement.ranks();
  scenario.placement = placement;
  scenario.policy = &policy;
  scenario.element = is_reduction(scenario.kind) ? element : 1;
  const Cast cast{scenario};
  if (const auto flaw = verify(cast.ranks)) {
    throw std::logic_error{describe(scenario) + "\n" + flaw->counterexample};
  }
  return cast.ranks[0].schedule->algorithm;
}

std::vector<const Algorithm*> all_hierarchies() {
  std::vector<const Algorithm*> all;
  for (const Collective kind : all_collectives()) {
    for (const Algorithm& algorithm : algorithms_of(kind, Family::hierarchical))
      all.push_back(&algorithm);
  }
  return all;
}

/// Short and in fragments, with and without banks. Roots and the place of the data take turns.
void prove_in_turns(const Algorithm& hierarchy, int ranks, Policy policy, int turn) {
  policy.fragment_size = 50 * element;
  policy.rules.push_back({.algorithm = &hierarchy});
  for (const Placement& placement : sample_placements(ranks)) {
    for (const Medium medium : {Medium::messages, Medium::bank}) {
      for (const std::size_t elements : {2, 117}) {
        ++turn;
        const Scenario call{.kind = hierarchy.kind,
                            .bytes = hierarchy.kind == barrier ? 0 : elements * element,
                            .medium = medium,
                            .root = has_root(hierarchy.kind) ? turn % ranks : 0,
                            .in_place = may_be_in_place(hierarchy.kind) && turn % 3 == 0,
                            .commutative = !placement.is_consecutive() || turn % 5 < 2};
        const std::string_view ran = prove_placed(call, placement, policy);
        ASSERT_TRUE(ran == hierarchy.name || placement.nodes() == 1) << ran;
      }
    }
  }
}

TEST(Hierarchy, IsRightOnUnevenNodesAndSockets) {
  for (const Algorithm* const hierarchy : all_hierarchies()) {
    for (const int ranks : {4, 5, 7, 8, 13}) {
      for (int turn = 0; turn < 5; ++turn) prove_in_turns(*hierarchy, ranks, {}, turn);
    }
  }
}

TEST(Hierarchy, IsRightWithAnyAlgorithmAtEachLevel) {
  for (const Algorithm* const hierarchy : all_hierarchies()) {
    for (std::size_t choice = 0; choice < 8; ++choice) {
      for (const std::size_t skew : {0, 1}) {
        Policy policy;
        for (const Collective kind : all_collectives()) {
          const auto algorithms = algorithms_of(kind, Family::flat);
          for (const Level level : {Level::socket, Level::node, Level::leaders}) {
            const std::size_t index = choice + skew * static_cast<std::size_t>(level);
            // In the call itself a rule for a node would go before the hierarchy.
            policy.rules.push_back({.algorithm = &algorithms[index % algorithms.size()],
                                    .level = level,
                                    .radix = 2 + static_cast<int>(skew),
                                    .ranks = {.most = 10}});
          }
        }
        prove_in_turns(*hierarchy, 11, policy, static_cast<int>(choice));
      }
    }
  }
}

TEST(Hierarchy, GivesWayWhereItWouldReorderOperands) {
  const Policy policy{.rules = parse_forced("allreduce=hierarchical")};
  const Scenario ordered{.kind = allreduce, .bytes = 96, .medium = Medium::bank};
  EXPECT_EQ(prove_placed(ordered, Placement::in_blocks(8, 3), policy), "hierarchical");
  const std::string_view chosen = prove_placed(ordered, Placement::round_robin(8, 2), policy);
  EXPECT_EQ(find_algorithm(ordered.kind, chosen).traits.family, Family::flat);
}

TEST(Hierarchy, IsTheDefaultThatSendsALongVectorOverTheNetworkOnceEachWay) {
  constexpr std::size_t bytes = 8 << 20;
  const Placement placement = Placement::round_robin(8, 2);
  const Cast cast{{.kind = allreduce,
                   .ranks = 8,
                   .bytes = bytes,
                   .medium = Medium::bank,
                   .commutative = true,
                   .element = 8,
                   .placement = placement}};
  std::size_t crossing = 0;
  for (const auto& [call, team_info, schedule] : cast.ranks) {
    for (std::size_t fragment = 0; fragment < schedule->fragments; ++fragment) {
      for (const Step& step : schedule->plan_of(fragment).steps) {
        if (step.action != Action::send) continue;
        if (placement.node_of(step.peer) != placement.node_of(team_info.self)) {
          crossing += step.first.size;
        }
      }
    }
  }
  EXPECT_EQ(crossing, 2 * bytes);
}

TEST(Placement, SeatsEveryRankWhateverThePattern) {
  for (const std::vector<int>& hosts : std::vector<std::vector<int>>{
           {5}, {3, 3, 3}, {0, 1, 2}, {7, 7, 2, 2, 9}, {4, 1, 4, 1, 4}, {0, 1, 1, 0, 2, 1}}) {
    const Placement placement = Placement::of(hosts);
    for (int rank = 0; rank < std::ssize(hosts); ++rank) {
      const int node = placement.node_of(rank);
      EXPECT_EQ(placement.rank_at(node, placement.local_rank_of(rank)), rank);
      EXPECT_EQ(placement.size_of(node), std::ranges::count(hosts, hosts[rank]));
      EXPECT_EQ(placement.local_rank_of(rank),
                std::count(hosts.begin(), hosts.begin() + rank, hosts[rank]));
    }
  }
}

}  // namespace
}  // namespace weft::impl
