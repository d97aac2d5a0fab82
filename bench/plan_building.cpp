// How long one rank takes to build its plans, for each logarithmic allreduce and broadcast.
#include <benchmark/benchmark.h>

#include <string>

#include "plan/ir/placement.hpp"
#include "plan/select/catalog.hpp"
#include "plan/select/selection.hpp"

namespace {

using namespace weft;
using namespace weft::impl;

// Long enough that no rank's piece is empty, so that no step is dropped.
constexpr Bytes long_call{64 << 20};

// Rank 0 is the root, and has the most steps in a tree.
void build(benchmark::State& state, const Algorithm& algorithm) {
  const Call call{.kind = algorithm.kind, .block_size = long_call, .element_size = Bytes{8}};
  const TeamInfo party{.size = static_cast<int>(state.range(0))};
  const Selection selection{.algorithm = &algorithm, .radix = static_cast<int>(state.range(1))};
  std::size_t steps = 0;
  while (state.KeepRunning()) steps = make_schedule(call, party, selection)->last.steps.size();
  state.counters["steps"] = static_cast<double>(steps);
}

// What a first call pays: the choice of an algorithm as well.
void select_and_build(benchmark::State& state, Collective kind) {
  const Call call{.kind = kind, .block_size = Bytes(state.range(1)), .element_size = Bytes{8}};
  const auto ranks = static_cast<int>(state.range(0));
  const Placement placement = Placement::in_blocks(ranks, static_cast<int>(state.range(2)));
  const TeamInfo party{.size = ranks, .has_bank = true, .placement = &placement};
  std::string_view chosen;
  while (state.KeepRunning()) chosen = make_schedule(call, party)->algorithm;
  state.SetLabel(std::string{chosen});
}

void add_benchmarks([[maybe_unused]] Collective kind) {
#ifndef __clang_analyzer__  // it does not see that the library keeps what is registered
  const std::vector<std::int64_t> ranks{1'000, 1'000'000};
  const std::string collective{name_of(kind)};
  for (const Algorithm& algorithm : algorithms_of(kind, Family::flat)) {
    if (algorithm.traits.is_linear || algorithm.traits.needs_bank()) continue;
    std::vector<std::int64_t> radices{2};
    if (algorithm.traits.radices > 0) radices.push_back(4);
    const std::string name = collective + "=" + std::string{algorithm.name};
    benchmark::RegisterBenchmark(name.c_str(), build, algorithm)
        ->ArgNames({"ranks", "radix"})
        ->ArgsProduct({ranks, radices});
  }
  benchmark::RegisterBenchmark(collective.c_str(), select_and_build, kind)
      ->ArgNames({"ranks", "bytes", "per_node"})
      ->ArgsProduct({ranks, {8, static_cast<std::int64_t>(long_call)}, {1, 64}});
#endif
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (const Collective kind : {Collective::allreduce, Collective::bcast}) add_benchmarks(kind);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
