// The bits of floating-point reductions, with every algorithm that can serve this job.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "comm/fixtures.hpp"
#include "plan/select/selection.hpp"

namespace weft::impl {
namespace {

using Floats = std::vector<float>;

/// Of such different sizes that any other bracketing of a sum rounds differently somewhere.
Floats floats_of(int rank, std::size_t count) {
  std::mt19937 random(rank);
  Floats values(count);
  for (float& value : values) {
    const auto digits = static_cast<float>(random() % (1 << 24)) - (1 << 23);
    value = std::ldexp(digits, static_cast<int>(random() % 12));
  }
  return values;
}

/// As docs/tuning.md promises: the first ranks pair up until a power of two is left, then all do.
Floats standard_sum(int ranks, std::size_t count) {
  std::vector<Floats> terms(ranks);
  for (int rank = 0; rank < ranks; ++rank) terms[rank] = floats_of(rank, count);
  while (terms.size() > 1) {
    const std::size_t pairs = terms.size() - std::bit_floor(terms.size() - 1);
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      std::ranges::transform(terms[pair], terms[pair + 1], terms[pair].begin(), std::plus{});
      terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(pair) + 1);
    }
  }
  return terms.front();
}

Operands summing(const Floats& in, const Floats& out) {
  return {.input = {view_of(in).part(0, view_of(out).size)},
          .output = {view_of(out)},
          .reduction = {predefined(OperatorKind::sum), predefined(Element::float32)}};
}

/// Calls `check` with the result of each algorithm, at several radices, that can serve.
void for_each_result(Collective kind, std::size_t count, bool reproducible, auto check) {
  TeamInfo team_info = team_info_of(world());
  Policy policy = *team_info.policy;
  policy.reproducible = reproducible;
  team_info.policy = &policy;
  const Call call{.kind = kind,
                  .root = Rank{kind == Collective::reduce ? team_info.size / 2 : 0},
                  .block_size = Bytes{count * sizeof(float)},
                  .element_size = Bytes{sizeof(float)}};
  const SelectionKey key = selection_key_of(call, team_info);
  const Floats in = floats_of(
      team_info.self, kind == Collective::reduce_scatter_block ? count * team_info.size : count);
  int served = 0;
  for (const Candidate& candidate : candidates(key)) {
    const Algorithm& algorithm = *candidate.selection.algorithm;
    for (int radix = 2; radix <= (algorithm.traits.radices > 0 ? 4 : 2); ++radix) {
      if (!why_unsupported(algorithm, radix, key).empty()) continue;
      const Selection selection{&algorithm, cut_for(algorithm, key), radix};
      SCOPED_TRACE(spell(selection) + " of " + std::to_string(count));
      const Floats out(count);
      run_schedule(world(), *make_schedule(call, team_info, selection), summing(in, out));
      check(out);
      ++served;
    }
  }
  EXPECT_GT(served, 0);
}

constexpr std::array bit_counts{std::size_t{37}, std::size_t{140'001}};

TEST(Bits, OfAnAllreduceAreTheSameOnEveryRank) {
  for (const std::size_t count : bit_counts) {
    for_each_result(Collective::allreduce, count, false, [](const Floats& own) {
      const Floats first(own.begin(), own.end());  // written through its view
      run_collective(world(),
                     {.kind = Collective::bcast, .operands = {.output = {view_of(first)}}});
      EXPECT_TRUE(own == first);
      EXPECT_NE(own.back(), 0);
    });
  }
}

TEST(Bits, OfReproducibleSumsDoNotDependOnTheAlgorithm) {
  const int ranks = world().size();
  const int self = world().rank();
  for (const std::size_t count : bit_counts) {
    const Floats sum = standard_sum(ranks, count);
    for_each_result(Collective::allreduce, count, true,
                    [&](const Floats& out) { EXPECT_TRUE(out == sum); });
    for_each_result(Collective::reduce, count, true,
                    [&](const Floats& out) { EXPECT_TRUE(self != ranks / 2 || out == sum); });
    const std::size_t share = count / ranks;
    for_each_result(Collective::reduce_scatter_block, share, true, [&](const Floats& out) {
      EXPECT_TRUE(std::ranges::equal(out, std::span{sum}.subspan(self * share, share)));
    });
  }
}

TEST(Bits, OfReproducibleScansDoNotDependOnTheLength) {
  for (const Collective kind : {Collective::scan, Collective::exscan}) {
    Floats shortest;
    for (const std::size_t count : bit_counts) {
      for_each_result(kind, count, true, [&](const Floats& out) {
        if (shortest.empty()) shortest = out;
        EXPECT_TRUE(std::equal(shortest.begin(), shortest.end(), out.begin()));
      });
    }
  }
}

TEST(Bits, FollowTheSetting) {
  if (!team_info_of(world()).policy->reproducible) GTEST_SKIP() << "needs WEFT_REPRODUCIBLE=1";
  for (const std::size_t count : bit_counts) {
    const Floats in = floats_of(world().rank(), count);
    const Floats out(count);
    const CollectiveCall call{.kind = Collective::allreduce, .operands = summing(in, out)};
    run_collective(world(), call);
    EXPECT_TRUE(out == standard_sum(world().size(), count));
    const Floats later(count);
    complete(start_collective(world(), {.kind = call.kind, .operands = summing(in, later)}));
    EXPECT_TRUE(later == out);
  }
}

}  // namespace
}  // namespace weft::impl
