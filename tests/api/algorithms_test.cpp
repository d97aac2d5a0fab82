// Forces each algorithm that `weft info` lists, and runs the collectives against their reference.
#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/shell.hpp"
#include "plan/select/selection.hpp"

namespace weft::test {
namespace {

/// Which tests of api_collectives_test call each collective.
const std::map<std::string, std::string> tests_of{
    {"barrier", "*.Barrier*"},
    {"fanin", "*.Fanin:*.PersistentOnes*"},
    {"fanout", "*.Fanout:*.PersistentOnes*"},
    {"bcast", "*.Bcast"},
    {"reduce", "*.Reduce"},
    {"allreduce", "*.Allreduce"},
    {"scan", "*.Scan"},
    {"exscan", "*.Exscan"},
    {"reduce_scatter_block", "*.ReduceScatter"},
    {"reduce_scatter", "*.ReduceScatterv"},
    {"gather", "Movement.Gather/Equal"},
    {"gatherv", "Movement.Gather/Uneven"},
    {"scatter", "Movement.Scatter/Equal"},
    {"scatterv", "Movement.Scatter/Uneven"},
    {"allgather", "Movement.Allgather/Equal"},
    {"allgatherv", "Movement.Allgather/Uneven"},
    {"alltoall", "Movement.Alltoall/Equal"},
    {"alltoallv", "Movement.Alltoall/Uneven"},
    {"neighbor_allgather", "Neighbors.Allgather/Equal"},
    {"neighbor_allgatherv", "Neighbors.Allgather/Uneven"},
    {"neighbor_alltoall", "Neighbors.Alltoall/Equal"},
    {"neighbor_alltoallv", "Neighbors.Alltoall/Uneven"}};

const std::string shared_memory = "WEFT_TRANSPORT=shm";
const std::string tcp = "WEFT_TRANSPORT=tcp";
const std::string mixed = "WEFT_NODES=0,1,1,0,1,2,2";

/// The algorithms that one job forces: at most one of each collective.
using Round = std::vector<const impl::Algorithm*>;

class EveryAlgorithm : public ShellTest {
 protected:
  void SetUp() override {
    std::map<impl::Collective, std::size_t> taken;
    for (const std::string& line : sorted_lines(output_of("weft info --algorithms"))) {
      const impl::Algorithm* const algorithm = impl::parse_forced(line).at(0).algorithm;
      const std::size_t round = taken[algorithm->kind]++;
      if (round == rounds.size()) rounds.emplace_back();
      rounds[round].push_back(algorithm);
    }
    ASSERT_EQ(taken.size(), tests_of.size());
  }

  /// Returns the job's log. Fragments are short, so that a brief call has several.
  std::string run(const Round& round, const std::string& place, int ranks, int radix,
                  const std::string& trials) const {
    std::string forced;
    std::string filter;
    for (const impl::Algorithm* const algorithm : round) {
      const int second = algorithm->traits.radices == 2 ? 6 - radix : 0;
      forced +=
          impl::spell(impl::Rule{.algorithm = algorithm, .radix = radix, .second_radix = second}) +
          ",";
      filter += tests_of.at(std::string{name_of(algorithm->kind)}) + ":";
    }
    if (trials == "plain") filter += "-*.Persistent*:*.BarrierHolds*";  // persistent calls
    const std::string command = fmt::format(
        "{} TRIALS={} WEFT_FRAGMENT_SIZE=20000 WEFT_ALGORITHM={} weft run -n {} "
        "$build/tests/bin/api_collectives_test --gtest_filter='{}'",
        place, trials, forced, ranks, filter);
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.out << outcome.err;
    return outcome.err;
  }

  void run_all(const std::string& place) const {
    for (const Round& round : rounds) {
      run(round, place, 4, 2, "brief");
      run(round, place, 5, 3, "brief");
      run(round, place, 7, 4, "brief");
    }
  }

  std::vector<Round> rounds;
};

// Else the other tests could pass on whatever it gives way to.
TEST_F(EveryAlgorithm, ServesPlainCallsInANodeOrOnSeveral) {
  for (const Round& round : rounds) {
    const std::string logs[] = {run(round, shared_memory, 3, 2, "plain"),
                                run(round, mixed, 3, 2, "plain")};
    for (const impl::Algorithm* const algorithm : round) {
      const std::string refusal =
          fmt::format("'s {} ", impl::spell(impl::Rule{.algorithm = algorithm}));
      EXPECT_EQ(logs[0].find(refusal) != std::string::npos,
                algorithm->traits.family == impl::Family::hierarchical)
          << refusal << logs[0];
      EXPECT_EQ(logs[1].find(refusal) != std::string::npos, algorithm->traits.needs_bank())
          << refusal << logs[1];
    }
  }
}

TEST_F(EveryAlgorithm, IsRightOnOnePlacement) {
  for (int turn = 0; turn < std::ssize(rounds); ++turn) {
    run(rounds[turn], std::array{shared_memory, mixed, tcp}[turn % 3], 5, 2 + turn % 2, "brief");
  }
}

TEST_F(EveryAlgorithm, IsRightThroughoutOnSharedMemory) { run_all(shared_memory); }
TEST_F(EveryAlgorithm, IsRightThroughoutOnTcp) { run_all(tcp); }
TEST_F(EveryAlgorithm, IsRightThroughoutOnUnevenNodes) { run_all(mixed); }

}  // namespace
}  // namespace weft::test
