#include "plan/simulate/simulator.hpp"

#include <gtest/gtest.h>

#include "plan/select/selection.hpp"

namespace weft::impl {
namespace {

using enum Collective;
using Method = Prediction::Method;

/// L = 10, o = 1 and G = 0.5, and nothing else costs anything.
constexpr Model round_figures{.node = {0, 0, 0, 0, 100},
                              .network = {10, 1, 0.5, 0, 100},
                              .signal_latency = 0,
                              .wait_overhead = 0,
                              .memory_per_byte = 0};

struct Forecasts {
  Prediction simulated;
  double formula;
};

Forecasts forecast(std::string_view choice, std::size_t bytes, const Placement& placement,
                   Policy policy = {}) {
  policy.rules = parse_forced(choice);
  const Algorithm& algorithm = *policy.rules.front().algorithm;
  const SimulatedJob call{{.kind = algorithm.kind, .block_size = Bytes{bytes}},
                          placement,
                          policy,
                          {.has_bank = placement.widest() > 1}};
  const Selection selection = select(call.key());
  EXPECT_EQ(selection.algorithm, &algorithm);
  const std::optional<Prediction> simulated = simulate(call, selection);
  const std::optional<double> formula = closed_form(call, selection);
  if (!simulated || !formula) throw std::logic_error{std::string{choice} + " has no prediction"};
  return {*simulated, *formula};
}

double by_round_figures(std::string_view choice, std::size_t bytes, int ranks,
                        Policy policy = {.model = round_figures}) {
  return forecast(choice, bytes, Placement::in_blocks(ranks, 1), std::move(policy))
      .simulated.microseconds;
}

TEST(Simulator, ChargesAMessageAsLogGPDoes) {
  EXPECT_EQ(by_round_figures("bcast=knomial", 8, 2), 1 + 4 + 10 + 1);
  EXPECT_EQ(by_round_figures("bcast=chain", 8, 5), 4 * 16);
  EXPECT_EQ(by_round_figures("barrier=dissemination", 0, 16), 4 * 12);
  const double handshake = 2 * (10 + 1);
  EXPECT_EQ(by_round_figures("bcast=knomial", 200, 2), handshake + 1 + 100 + 10 + 1);
}

TEST(Simulator, QueuesMessagesOnEachLink) {
  EXPECT_EQ(by_round_figures("scatter=direct", 100, 4), 1 + 3 * 50 + 10 + 1);
  EXPECT_EQ(by_round_figures("gather=direct", 100, 4), 1 + 10 + 3 * 50 + 1);
  Policy one_link{.model = round_figures};
  EXPECT_EQ(by_round_figures("allgather=direct", 100, 2, one_link), 1 + 50 + 10 + 1);
  one_link.model.is_network_shared = true;
  EXPECT_EQ(by_round_figures("allgather=direct", 100, 2, one_link), 1 + 2 * 50 + 10 + 1);
}

TEST(Simulator, OverlapsFragments) {
  const Policy cut{.model = round_figures, .fragment_size = 100};
  EXPECT_EQ(by_round_figures("bcast=chain", 1000, 4, cut), 3 * 62 + 9 * 50);
}

TEST(Simulator, ChargesTheNetworkOnlyBetweenNodes) {
  const Forecasts two_nodes =
      forecast("bcast=hierarchical", 8, Placement::round_robin(8, 2), {.model = round_figures});
  EXPECT_EQ(two_nodes.simulated.microseconds, 16);
}

TEST(Simulator, SaysWhenItDoesNotRunEveryStep) {
  const auto method = [](std::string_view choice, std::size_t bytes, int ranks) {
    return forecast(choice, bytes, Placement::in_blocks(ranks, 64)).simulated.method;
  };
  EXPECT_EQ(method("bcast=chain", 8, 1024), Method::plans);
  EXPECT_EQ(method("bcast=chain", 8, 1025), Method::closed_form);
  EXPECT_EQ(method("bcast=knomial", 8, 1025), Method::plans);
  EXPECT_EQ(method("bcast=nary", std::size_t{1} << 40, 128), Method::first_fragment);
}

void expect_near_plans(std::string_view choice, std::size_t bytes, const Placement& placement,
                       double factor) {
  const auto [simulated, formula] = forecast(choice, bytes, placement);
  SCOPED_TRACE(testing::Message() << choice << " of " << bytes << " on " << placement.ranks()
                                  << " ranks on " << placement.nodes() << " nodes");
  EXPECT_EQ(simulated.method, Method::plans);
  EXPECT_LE(formula, simulated.microseconds * factor);
  EXPECT_GE(formula, simulated.microseconds / factor);
}

TEST(ClosedForms, OfARingFollowItsPlansUpTo1024Ranks) {
  for (const int ranks : {7, 100, 1024}) {
    expect_near_plans("allreduce=ring", 8 << 20, Placement::in_blocks(ranks, 1), 1.05);
  }
  expect_near_plans("allreduce=ring", 8, Placement::in_blocks(1024, 1), 1.05);
  expect_near_plans("allreduce=ring", 8, Placement::in_blocks(1024, 64), 1.3);
  expect_near_plans("allgather=ring", 64 << 10, Placement::in_blocks(1024, 64), 1.05);
  expect_near_plans("bcast=chain", 1 << 20, Placement::in_blocks(1024, 64), 1.1);
}

TEST(ClosedForms, OfEveryLinearAlgorithmAreWithinAFactorOfTwo) {
  std::vector<Algorithm> flat;
  for (const Collective kind : all_collectives()) {
    std::ranges::copy(algorithms_of(kind, Family::flat), std::back_inserter(flat));
  }
  for (const Algorithm& algorithm : flat) {
    if (!algorithm.traits.is_linear) continue;
    const std::string choice = spell(Rule{.algorithm = &algorithm});
    for (const int ranks : {5, 48}) {
      for (const int width : {1, 4}) {
        const auto places =
            Placement::in_blocks(ranks, algorithm.traits.needs_bank() ? ranks : width);
        const bool must_fit_slot = algorithm.traits.needs_bank() && algorithm.traits.is_whole;
        for (const std::size_t bytes : {8, must_fit_slot ? 2 << 10 : 128 << 10}) {
          expect_near_plans(choice, only_synchronizes(algorithm.kind) ? 0 : bytes, places, 2);
        }
      }
    }
  }
}

}  // namespace
}  // namespace weft::impl
