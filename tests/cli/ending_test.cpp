// How a job under `weft run` ends: its status, the line that says why, and nothing left running.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

class Ending : public ShellTest {
 protected:
  /// `./family STEP` starts a child and an orphan in a session of its own, all deaf to SIGTERM.
  /// When both ranks have done so, it evaluates the step. The six ids are in `pids`.
  Ending() {
    write_file("family", R"(#!/bin/bash
      trap '' TERM
      sleep 300 & echo $! >>pids
      (setsid sleep 300 & echo $! >>pids)
      echo $$ >>pids
      await lines 6 pids
      eval "$1")");
    output_of("chmod +x family");
  }
};

TEST_F(Ending, TheFirstFailureGivesTheStatus) {
  expect_failure("weft run -n 3 rank_program fence 2:exit=5 hang", 5,
                 "rank 2 exited with status 5");
  expect_failure("weft run -n 4 sh -c 'exit 3'", 3, "exited with status 3");
  expect_failure("weft run -n 2 sh -c '[ $PMI_RANK = 1 ] && exit 4; exec sleep 300'", 4, "rank 1");
}

TEST_F(Ending, AnAbortGivesItsCode) {
  expect_failure("weft run -n 3 rank_program 1:abort=42 hang", 42,
                 "rank 1 aborted the job with code 42");
  expect_failure("weft run -n 2 rank_program 1:abort=0 hang", 0, "code 0");
  expect_failure("weft run -n 2 rank_program 1:abort=256 hang", 1, "rank 1 aborted");
  expect_failure("weft run -n 2 rank_program 1:abort=-1 hang", 255, "code -1");
  EXPECT_EQ(shell("weft run -n 1 rank_program who abort=1").out, "0 of 1, host 0, program 0\n");
}

TEST_F(Ending, ACrashNamesTheRankAndTheSignal) {
  expect_failure("weft run -n 3 rank_program fence 1:crash hang", 139,
                 "rank 1 was killed by signal 11 (SIGSEGV");
}

TEST_F(Ending, ARankThatOthersNeedMayNotJustGo) {
  expect_failure("weft run -n 2 rank_program 1:exit=0 hang", 1, "rank 1 exited without calling");
  expect_failure("weft run -n 2 rank_program 0:fence", 1,
                 "rank 1 finalized while other ranks wait");
  expect_failure("weft run -n 2 sh -c '[ $PMI_RANK = 1 ] || exec rank_program fence'", 1,
                 "rank 1 exited while other ranks wait");
  expect_failure("weft run -n 2 sh -c 'rank_program 1:exit=0 hang; rank_program 2>&-'", 1,
                 "rank 1 started a second parallel program");
}

TEST_F(Ending, AFailureAfterFinalizingLetsTheOthersFinish) {
  const Outcome outcome = shell(R"(weft run -n 2 bash -c 'rank_program fence
    [ $PMI_RANK = 1 ] && exit 6; await grep -q status .err; sleep 0.3; echo results')");
  EXPECT_EQ(outcome.status, 6);
  EXPECT_EQ(outcome.out, "results\n");
}

TEST_F(Ending, NonsenseOnThePmiSocketEndsTheJob) {
  expect_failure("weft run -n 1 bash -c 'echo hello >&$PMI_FD; sleep 300'", 1, "bad request");
}

TEST_F(Ending, AFailedJobLeavesNoProcess) {
  expect_failure("weft run -n 2 ./family '[ $PMI_RANK = 0 ] && exit 3; wait'", 3, "rank 0");
  output_of("gone pids");
}

TEST_F(Ending, AFinishedJobLeavesNoProcess) {
  expect_failure("weft run -n 2 ./family exit", 0, "ending the processes");
  output_of("gone pids");
}

TEST_F(Ending, AKilledLauncherLeavesNoProcess) {
  output_of("weft run -n 2 ./family wait & await lines 6 pids; kill -9 $!; await gone pids");
}

TEST_F(Ending, AKilledProcessGroupLeavesNoProcess) {
  output_of(R"(
    setsid weft run -n 2 ./family 'await grep -q supervisor /proc/$PPID/comm; touch up; wait' &
    await test -e up; kill -9 -- -$!; await gone pids)");
}

TEST_F(Ending, AKilledSupervisorLeavesNoProcess) {
  expect_failure("weft run -n 2 ./family '[ $PMI_RANK = 0 ] && kill -9 $PPID; wait'", 137,
                 "supervisor was killed");
  output_of("gone pids");
}

TEST_F(Ending, ChildrenFromBeforeTheJobAreLeftAlone) {
  output_of("(sleep 300 & echo $! >monitor; exec weft run -n 1 true); kill $(<monitor)");
}

TEST_F(Ending, SignalsReachEveryRank) {
  const std::string out = output_of(R"(
    weft run -n 2 bash -c 'trap "echo >>got" USR1; trap "echo saved; exit" TERM
                           echo >>up; await false' &
    await lines 2 up; kill -USR1 $!; await lines 2 got; kill -TERM $!; wait $!)");
  EXPECT_EQ(out, "saved\nsaved\n");
}

TEST_F(Ending, SigtstpSuspendsTheRanksUntilSigcont) {
  // With no terminal, as under a scheduler.
  const std::string out = output_of(R"sh(
    is() { for pid in $(<up); do grep -q "^State:.$1" /proc/$pid/status || return; done; }
    setsid weft run -n 2 bash -c 'echo $$ >>up; while test ! -e go; do :; done; echo done' &
    await lines 2 up; kill -TSTP $!; await is T; touch go; is T && echo suspended
    kill -CONT $!; wait $!)sh");
  EXPECT_EQ(out, "suspended\ndone\ndone\n");
}

TEST_F(Ending, ATerminatedJobFails) {
  expect_failure(
      "weft run -n 2 sh -c 'echo >>up; exec sleep 300' & await lines 2 up; kill $!; wait $!", 143,
      "SIGTERM");
}

TEST_F(Ending, ASecondRequestEndsRanksThatIgnoreTheFirst) {
  expect_failure(R"(weft run -n 2 ./family wait & await lines 6 pids
                    until [ -s .err ]; do kill $!; sleep 0.3; done; wait $!)",
                 143, "second SIGTERM");
}

TEST_F(Ending, IgnoredSignalsStayIgnoredAndNoneIsBlocked) {
  // The signals above 32 are the C library's to change.
  const std::string show = " grep '^Sig[BI]' /proc/self/status | cut -c1-8,17-";
  EXPECT_EQ(output_of("nohup weft run -n 1" + show), output_of("nohup" + show));
}

TEST_F(Ending, AStalledReaderDoesNotDelayTheEnd) {
  output_of(R"(
    mkfifo stalled; exec 3<>stalled
    weft run -n 2 bash -c 'echo $$ >>pids; [ $PMI_RANK = 0 ] && exec yes
                           await lines 2 pids; sleep 0.2; exit 1' >stalled &
    await lines 2 pids; await gone pids; kill -9 $!)");
}

}  // namespace
}  // namespace weft::test
