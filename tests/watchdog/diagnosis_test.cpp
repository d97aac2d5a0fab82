// The judgements that are too fine to bring about in a real job, and jobs too large to start.
#include <gmock/gmock.h>

#include "watchdog/collective_log.hpp"
#include "watchdog/diagnosis.hpp"
#include "watchdog/node_tree.hpp"
#include "watchdog/wire.hpp"

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr LogKey world = 1;

/// Ranks that are only states, ten to a node. Surveys go down the real tree.
class StagedJob {
 public:
  explicit StagedJob(int ranks)
      : states(ranks),
        respondents_(ranks),
        nodes_{
            ProcessMapping::from_names(ranks, [](int rank) { return std::to_string(rank / 10); })},
        diagnosis_{ranks, std::bind_front(&StagedJob::survey, this),
                   std::bind_front(&StagedJob::inquire, this)} {
    table.add({.key = 1, .size = ranks});
    for (int rank = 0; rank < ranks; ++rank) states[rank].rank = rank;
  }

  /// With no peer, for anyone.
  void wait(int rank, std::optional<int> peer = {}) {
    RankState& state = states[rank];
    state.is_uneasy = state.is_quiet = state.is_helpless = true;
    state.waits = {
        {.call = {"MPI_Recv", "solver+0x10"}, .seconds = 1, .id = ++waits_, .is_on_anyone = !peer}};
    if (peer) state.waits[0].waits_for = {*peer};
  }

  /// It remembers three stretches.
  void broadcast(int rank, const std::vector<int>& roots) {
    CollectiveLog log{world, {}, 4};
    for (const int root : roots) {
      log.enter(Signature{.kind = Collective::bcast, .root = Rank{root}}, {"MPI_Bcast"});
    }
    states[rank].logs = {log.copy()};
    states[rank].open_logs = {world};
  }

  /// Meanwhile every wait goes on, and looks for work so often.
  Findings run_round(std::chrono::duration<double> later = 1s, int looks = 2) {
    for (RankState& state : states) {
      state.unchanged_seconds += later.count();
      for (Wait& wait : state.waits) {
        wait.reports += looks;
        wait.seconds += later.count();
      }
    }
    return diagnosis_.run_round();
  }

  /// The first report within a few rounds.
  Report report() {
    for (int round = 0; round < 3; ++round) {
      const Findings findings = run_round();
      if (!findings.reports.empty()) return findings.reports.front();
    }
    return {};
  }

  std::vector<RankState> states;
  ProcessTable table;
  /// That have come to the coordinator.
  std::size_t bytes = 0;

 private:
  RankState state_of(int rank, const Question& question) const {
    RankState state = states[rank];
    if (question.logs.empty()) state.logs.clear();
    return state;
  }

  Summary gather(const NodeTree::Subtree& subtree, const Question& question) {
    Summary all;
    const auto hear = [&](Summary answer) {
      if (subtree.first == 0) bytes += encode(Answer{{.summary = answer}}).size();
      all.add(std::move(answer), question);
    };
    for (const int rank : tree_.live_on(subtree.first)) {
      hear(respondents_[rank].summarize(state_of(rank, question), question));
    }
    for (const NodeTree::Subtree& child : tree_.children_of(subtree)) hear(gather(child, question));
    return all;
  }

  Snapshot survey(const Question& question) {
    Snapshot snapshot{table.size(), gather(tree_.root(), question), {}, table.list_departures()};
    for (const Loss& loss : table.list_losses()) snapshot.lost.push_back(loss.process);
    return snapshot;
  }

  std::vector<RankState> inquire(std::span<const int> ranks, const Question& question) {
    Answer answer;
    std::vector<RankState>& details = answer.snapshot.summary.states;
    for (const int rank : ranks) {
      details.push_back(respondents_[rank].detail(state_of(rank, question), question));
    }
    bytes += encode(answer).size();
    return details;
  }

  std::vector<Respondent> respondents_;
  ProcessMapping nodes_;
  NodeTree tree_{nodes_, table};
  Diagnosis diagnosis_;
  int waits_ = 0;
};

/// Ranks 0 and 1 wait for each other, and rank 2 computes.
class Deadlock : public testing::Test {
 protected:
  Deadlock() {
    job.wait(0, 1);
    job.wait(1, 0);
  }
  void expect_none() { EXPECT_THAT(job.report().lines, IsEmpty()); }
  void expect_found() {
    EXPECT_THAT(job.report().lines, Contains("deadlock: ranks 0-1 can never go on"));
  }

  StagedJob job{3};
};

TEST_F(Deadlock, ACycleIsFound) { expect_found(); }

TEST_F(Deadlock, ARankThatHasNotLookedForWorkMayFindSome) {
  for (int round = 0; round < 3; ++round) EXPECT_THAT(job.run_round(1s, 1).reports, IsEmpty());
}

TEST_F(Deadlock, AnotherWaitIsProgress) {
  for (int round = 0; round < 3; ++round) {
    ++job.states[1].waits[0].id;
    EXPECT_THAT(job.run_round().reports, IsEmpty());
  }
}

TEST_F(Deadlock, ARankOutsideMayEndAWildcard) {
  job.wait(1);
  expect_none();
  job.table.record_loss({Process{2}});
  expect_found();
}

TEST_F(Deadlock, APacketOnASlowLinkMayEndIt) {
  job.states[0].packets = {{1, 5, 0}};
  job.states[1].packets = {{0, 0, 4}};
  expect_none();
  job.states[1].packets = {{0, 0, 5}};
  expect_found();
}

TEST_F(Deadlock, ARankThatHasDepartedHelpsNobody) {
  job.wait(1, 2);
  expect_none();
  job.table.record_departure(Process{2});
  expect_found();
}

/// Each rank has broadcast from these roots.
Report judge(const std::vector<std::vector<int>>& roots_by_rank) {
  StagedJob job{static_cast<int>(roots_by_rank.size())};
  for (int rank = 0; const std::vector<int>& roots : roots_by_rank) job.broadcast(rank++, roots);
  return job.report();
}

TEST(Mismatch, RanksThatAreBehindAgree) {
  EXPECT_THAT(judge({{0, 1, 1, 2, 3, 4, 5}, {0, 1}, {}, {0, 1, 1, 2}}).lines, IsEmpty());
}

TEST(Mismatch, TheFirstDifferenceCountsAndTheMinorityIsBlamed) {
  const Report report = judge({{0, 0, 1, 2}, {0, 0, 0, 1}, {0, 0, 0}, {0}});
  EXPECT_THAT(report.lines,
              ElementsAre(HasSubstr("collective 3 on"), "  ranks 1-2  MPI_Bcast(root 0)",
                          "  rank 0     MPI_Bcast(root 1)", "  rank 3     not there yet"));
  EXPECT_THAT(report.ranks, ElementsAre(0, 1, 2));
}

TEST(Mismatch, AnOrderThatIsNoLongerRecordedIsStillFound) {
  EXPECT_THAT(judge({{0, 1, 2, 3, 4, 5}, {1, 0, 2, 3, 4, 5}}).lines,
              Contains(HasSubstr("before number 4")));
}

/// Every rank waits for the next, and has exchanged packets with both neighbours.
void wait_in_ring(StagedJob& job) {
  const auto ranks = static_cast<int>(job.states.size());
  for (int rank = 0; rank < ranks; ++rank) {
    job.wait(rank, (rank + 1) % ranks);
    job.broadcast(rank, {0, 1});
    job.states[rank].packets = {{(rank + 1) % ranks, 3, 4}, {(rank + ranks - 1) % ranks, 4, 3}};
  }
}

std::size_t bytes_for_report(int ranks, const auto& spoil, const std::string& line) {
  StagedJob job{ranks};
  wait_in_ring(job);
  spoil(job);
  EXPECT_THAT(job.report().lines, Contains(HasSubstr(line)));
  return job.bytes;
}

// At 1,000 ranks the coordinator has all the children that it can have. Numbers then grow by a
// digit.
TEST(LargeJobs, WhatComesToTheCoordinatorDoesNotGrowWithTheRanks) {
  const auto expect_bounded = [](const auto& spoil, const std::string& line) {
    const std::size_t thousand = bytes_for_report(1'000, spoil, line);
    const std::size_t more = bytes_for_report(8'000, spoil, line);
    fmt::print("{}: {} and {} bytes\n", line, thousand, more);
    EXPECT_LT(thousand, 128 << 10);
    EXPECT_LT(more, thousand * 11 / 10);
  };
  expect_bounded([](StagedJob&) {}, "can never go on");
  expect_bounded([](StagedJob& job) { job.broadcast(777, {0, 2}); }, "rank 777");
  expect_bounded(
      [](StagedJob& job) {
        job.states[777] = {.rank = 777};
        job.states[5].waits[0].seconds = 100;
      },
      "stall:");
}

TEST(LargeJobs, OnePacketInFlightMayEndAWaitOfAll) {
  StagedJob job{1'000};
  wait_in_ring(job);
  ++job.states[500].packets[0].sent;
  EXPECT_THAT(job.report().lines, IsEmpty());
}

TEST(LargeJobs, ACycleOfAFewIsFoundWhileTheOthersWaitForAnyone) {
  StagedJob job{1'000};
  for (int rank = 1; rank < 1'000; ++rank) job.wait(rank);
  job.wait(400, 900);
  job.wait(900, 400);
  EXPECT_THAT(job.report().lines, Contains("deadlock: ranks 400,900 can never go on"));
}

TEST(Rounds, GrowRareWhileNothingChanges) {
  StagedJob job{2};
  job.wait(1, 0);
  std::vector<std::chrono::milliseconds> pauses(8);
  job.states[1].waits[0].seconds = 100;  // so that no pause ends early for the stall
  for (auto& pause : pauses) pause = job.run_round().pause.value_or(0s);
  EXPECT_THAT(pauses, ElementsAre(1s, 1s, 2s, 4s, 8s, 16s, 16s, 16s));
  job.wait(1, 0);
  EXPECT_EQ(job.run_round().pause, 1s);
}

TEST(Stalls, ATaskFarmsIdleWorkersAreReportedOnceUntilTheWholeJobStandsStill) {
  StagedJob job{4};
  std::size_t reports = 0;
  for (int task = 0; task < 50; ++task) {
    job.wait(1 + task % 3, 0);
    job.states[0].unchanged_seconds = 0;
    reports += job.run_round(100s).reports.size();
  }
  EXPECT_EQ(reports, 1);
  EXPECT_THAT(job.run_round(1h).reports, testing::SizeIs(1));
}

TEST(RankNames, ALongListIsCut) {
  const std::vector<int> ranks{0, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18};
  EXPECT_EQ(name_ranks(RankSet::of(ranks)), "ranks 0-2,4,6,8,10,12,14,16,... (11 in all)");
}

}  // namespace
}  // namespace weft::impl::watchdog
