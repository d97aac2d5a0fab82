// The parts of the launcher that do no I/O, in orders of events that real processes rarely give.
#include <gmock/gmock.h>

#include <cstdlib>

#include "cli/failure.hpp"
#include "cli/launch/binding.hpp"
#include "cli/launch/line_merger.hpp"
#include "cli/launch/pmi_server.hpp"

namespace weft::cli {
namespace {

using testing::ElementsAre;

std::vector<std::string> divided(int ranks, std::optional<int> cores_per_rank = {}) {
  std::vector<std::string> cpus;
  for (const Binding& binding :
       divide({{0, 5}, {1, 6}, {2, 7}, {3, 8}, {4, 9}}, ranks, cores_per_rank)) {
    cpus.push_back(as_ranges(binding.cpus));
  }
  return cpus;
}

TEST(Binding, RanksShareAllCoresAndKeepTheirThreads) {
  EXPECT_THAT(divided(1), ElementsAre("0-9"));
  EXPECT_THAT(divided(2), ElementsAre("0-1,5-6", "2-4,7-9"));
  EXPECT_THAT(divided(5), ElementsAre("0,5", "1,6", "2,7", "3,8", "4,9"));
  EXPECT_THAT(divided(2, 2), ElementsAre("0-1,5-6", "2-3,7-8"));
  EXPECT_THROW(divided(3, 2), Failure);
}

TEST(Binding, CrowdedRanksAreBoundOnlyIfEachCoreGetsAsMany) {
  EXPECT_THAT(divided(10),
              ElementsAre("0,5", "1,6", "2,7", "3,8", "4,9", "0,5", "1,6", "2,7", "3,8", "4,9"));
  for (const int ranks : {6, 9, 11}) EXPECT_THAT(divided(ranks), testing::Each(""));
}

TEST(Binding, ThreadsAreGroupedByCore) {
  ::setenv("HWLOC_SYNTHETIC", "package:2 core:1 pu:2(indexes=0,2,1,3)", 1);
  const std::vector<Cpus> cores = available_cores();
  ::unsetenv("HWLOC_SYNTHETIC");
  EXPECT_THAT(cores, ElementsAre(Cpus{0, 2}, Cpus{1, 3}));
}

class Merger : public testing::Test {
 protected:
  Merger() {
    merger.add_source("0:", LineMerger::Kind::prompting);
    merger.add_source("1:", LineMerger::Kind::plain);
    merger.add_source("", LineMerger::Kind::urgent);
  }
  std::string after(std::size_t source, std::string_view bytes) {
    merger.append(source, bytes, now);
    return merger.take(now);
  }
  std::string at_deadline() { return merger.take(now = merger.deadline()); }

  LineMerger merger;
  Time now{};
};

TEST_F(Merger, HoldsALineUntilItEnds) {
  EXPECT_EQ(after(1, "a\nb"), "1:a\n");
  EXPECT_EQ(merger.deadline(), never);
  EXPECT_EQ(after(0, "c\n\n"), "0:c\n0:\n");
  EXPECT_EQ(after(1, "d\n"), "1:bd\n");
}

TEST_F(Merger, OthersWaitForTheEndOfAPrompt) {
  EXPECT_EQ(after(0, "? "), "");
  EXPECT_EQ(at_deadline(), "0:? ");
  EXPECT_EQ(after(1, "a\n"), "");
  EXPECT_EQ(after(0, "y"), "y");
  EXPECT_EQ(after(0, "es\nmore"), "es\n1:a\n");
  EXPECT_EQ(at_deadline(), "0:more");
  EXPECT_EQ(merger.deadline(), never);
}

TEST_F(Merger, OthersDoNotWaitForEver) {
  after(0, "? ");
  at_deadline();
  after(1, "a\n");
  EXPECT_EQ(merger.deadline(), now + LineMerger::patience);
  EXPECT_EQ(at_deadline(), "\n1:a\n");
  after(0, "again");
  EXPECT_EQ(at_deadline(), "0:again");
  EXPECT_EQ(after(2, "urgent\n"), "\nurgent\n");
}

TEST_F(Merger, AFullStdioBufferIsNoPrompt) {
  EXPECT_EQ(after(0, std::string(4096, 'x')), "");
  EXPECT_EQ(merger.deadline(), never);
}

TEST_F(Merger, HoldsOnlySoMuch) {
  const std::string most(LineMerger::most_held, 'x');
  EXPECT_EQ(after(1, most).size(), most.size() + 2);
  EXPECT_EQ(after(0, most), "");
  EXPECT_TRUE(merger.is_full(0));
  EXPECT_EQ(after(1, "\n").size(), most.size() + 3);
  EXPECT_FALSE(merger.is_full(0));
}

TEST_F(Merger, LastLinesWithoutEndsStayApart) {
  after(0, "a");
  after(1, "b");
  merger.close(0);
  merger.close(1);
  EXPECT_EQ(merger.take(now), "0:a\n1:b");
}

class Server : public testing::Test {
 protected:
  Server() {
    ask(0, "cmd=init");
    ask(1, "cmd=init");
  }
  std::string ask(int rank, const std::string& request) {
    replies.clear();
    server.receive(rank, request + '\n');
    return replies;
  }

  std::string replies;
  PmiServer server{{0, 0}, [this](int /*rank*/, const std::string& line) { replies += line; }, {}};
};

TEST_F(Server, ARanksNextProgramDoesNotDisturbTheOthersFirst) {
  ask(0, "cmd=put key=k value=first\ncmd=finalize\ncmd=init\ncmd=put key=k value=second");
  EXPECT_EQ(ask(0, "cmd=barrier_in"), "");
  EXPECT_EQ(ask(1, "cmd=get key=k"), "cmd=get_result rc=0 value=first");
  ask(1, "cmd=finalize\ncmd=init");
  EXPECT_THAT(ask(1, "cmd=barrier_in"), testing::HasSubstr("barrier_out"));
  EXPECT_EQ(ask(1, "cmd=get key=k"), "cmd=get_result rc=0 value=second");
}

TEST_F(Server, AFenceFailsWhenARankHasLeft) {
  ask(1, "cmd=finalize");
  EXPECT_THROW(ask(0, "cmd=barrier_in"), Failure);
}

TEST_F(Server, AFenceBlamesFinalizingEvenIfTheRankHasExitedSince) {
  ask(1, "cmd=finalize");
  server.note_exit(1);
  EXPECT_THAT([&] { ask(0, "cmd=barrier_in"); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("rank 1 finalized")));
}

TEST_F(Server, AFenceFailsWhenARankLeaves) {
  ask(0, "cmd=barrier_in");
  EXPECT_THROW(ask(1, "cmd=finalize"), Failure);
}

TEST_F(Server, BadRequestsFail) {
  for (const char* const request : {"", "cmd=spawn", "cmd=put key=k", "cmd=abort exitcode=x",
                                    "cmd=barrier_in\ncmd=barrier_in"}) {
    EXPECT_THROW(ask(0, request), Failure) << request;
  }
}

}  // namespace
}  // namespace weft::cli
