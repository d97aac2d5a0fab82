// Input and output under `weft run`.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Streams = ShellTest;

TEST_F(Streams, StayApartAndTakeLabels) {
  const Outcome outcome = shell("weft run -n 2 --label sh -c 'echo out; printf err >&2'");
  EXPECT_THAT(sorted_lines(outcome.out), ElementsAre("[0] out", "[1] out"));
  EXPECT_THAT(sorted_lines(outcome.err), ElementsAre("[0] err", "[1] err"));
}

TEST_F(Streams, KeepTheirOrderInOneFile) {
  EXPECT_EQ(output_of("weft run -n 1 sh -c 'echo 1 >&2; echo 2; echo 3 >&2' 2>&1"), "1\n2\n3\n");
}

TEST_F(Streams, LinesStayWhole) {
  EXPECT_EQ(output_of(R"(weft run -n 4 sh -c 'yes line-of-rank-$PMI_RANK | head -n 50000' |
                           sort | uniq -c | awk '{ printf "%s ", $1 }')"),
            "50000 50000 50000 50000 ");
}

TEST_F(Streams, VeryLongLinesStayWhole) {
  EXPECT_EQ(
      output_of(R"(weft run -n 3 sh -c 'head -c 3000000 /dev/zero | tr "\0" $PMI_RANK; echo' >log
                         wc -c <log; tr -s 012 <log | sort)"),
      "9000003\n0\n1\n2\n");
}

TEST_F(Streams, OneRanksBytesPassUnchanged) {
  output_of("weft run -n 1 cat \"$build/bin/weft\" | cmp - \"$build/bin/weft\"");
}

TEST_F(Streams, RankZeroAloneReadsStdin) {
  EXPECT_EQ(output_of("seq 2 | weft run -n 3 --label cat"), "[0] 1\n[0] 2\n");
}

TEST_F(Streams, APromptShowsBeforeItsAnswer) {
  EXPECT_EQ(output_of(R"({ await grep -qs 'name? ' log; echo Ada; } |
                           weft run -n 1 --label sh -c 'printf "name? "; read n; echo $n' >log
                         cat log)"),
            "[0] name? Ada\n");
}

TEST_F(Streams, RanksSeeATerminalWhenTheLauncherDoes) {
  EXPECT_THAT(output_of(R"(script -qec "weft run -n 2 sh -c 'test -t 1 && echo yes'" /dev/null)"),
              HasSubstr("yes\r\nyes\r\n"));
}

TEST_F(Streams, AReaderThatLeavesEndsTheJob) {
  const Outcome outcome = shell("weft run -n 2 yes | head -n 1; exit ${PIPESTATUS[0]}");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("weft: rank"));
  EXPECT_EQ(outcome.out, "y\n");
}

TEST_F(Streams, WhatAKilledLauncherHasNotReadIsForwarded) {
  EXPECT_EQ(output_of(R"(
    weft run -n 1 --label bash -c 'touch up; await test -e stopped; echo out; echo err >&2
                                   touch said; exec sleep 300' >out 2>err &
    await test -e up; kill -STOP $!; await grep -q stopped /proc/$!/status; touch stopped
    await test -e said; kill -KILL $!; await test -s out -a -s err; cat out err)"),
            "[0] out\n[0] err\n");
}

TEST_F(Streams, ATerminatedJobWaitsForASlowReaderButNotForAStalledOne) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "TSan holds a signal's handler back while the thread is blocked in a write";
#endif
  EXPECT_EQ(output_of(R"(
    mkfifo slow stalled; exec 3<>stalled
    job() { exec weft run -n 1 sh -c 'seq 20000; echo >>said; exec sleep 300' 2>/dev/null; }
    job >stalled & stalled=$!
    job >slow & slow=$!
    exec 4<slow; await lines 2 said; kill $stalled $slow
    { for sip in {1..6}; do head -c 4096; sleep 0.5; done; cat; } <&4 | wc -l
    wait $stalled || echo $?)"),
            "20000\n142\n");
}

TEST_F(Streams, ClosedOnesDoNoHarm) {
  output_of("weft run -n 2 rank_program who fence <&- >&- 2>&-");
}

TEST_F(Streams, AFullDiskIsReportedButTheJobRunsOn) {
  expect_failure("weft run -n 1 sh -c 'seq 100000; touch finished' >/dev/full", 1, "No space left");
  output_of("test -e finished");
}

}  // namespace
}  // namespace weft::test
