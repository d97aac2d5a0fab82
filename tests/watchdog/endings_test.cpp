// A job ends well whatever its program has left behind.
#include <fmt/core.h>

#include "cli/jobs.hpp"

namespace weft::test {
namespace {

using Endings = JobsTest;

const std::string two_nodes = "WEFT_NODES=0,1";

ExpectedJob finishes(const std::string& command) { return {command, true, {"finished"}, "weft:"}; }

ExpectedJob exits_with(int status, const std::string& command, std::vector<std::string> lines) {
  return {fmt::format("{}; (($? == {}))", command, status), true, std::move(lines),
          "lost|without|wrong|cannot"};
}

TEST_F(Endings, TransfersMayStillBeInFlight) {
  std::vector<ExpectedJob> jobs;
  for (const char* const scenario :
       {"freed", "forgotten", "get", "put", "collective", "listener", "outlived"}) {
    jobs.push_back(finishes(ending(scenario)));
    jobs.push_back(finishes(ending(scenario, two_nodes)));
  }
  expect_jobs(jobs, 3);
}

TEST_F(Endings, ACollectiveThatOnlySomeBeganCanBeLetThrough) {
  std::vector<ExpectedJob> jobs;
  for (const char* const scenario : {"lone_barrier", "rootless_bcast"}) {
    jobs.push_back(
        {ending(scenario, "WEFT_CHECKS=warn", 3),
         true,
         {"finished", "weft: collective 1 on MPI_COMM_WORLD does not match; the job .*"}});
    jobs.push_back(finishes(ending(scenario, "WEFT_CHECKS=off " + two_nodes, 3)));
  }
  expect_jobs(jobs);
}

TEST_F(Endings, AnExitHandlerMayFinalize) {
  expect_jobs({exits_with(5, ending("at_exit"), {}),
               exits_with(5, ending("at_exit", two_nodes), {}),
               exits_with(5, ending("at_exit", "WEFT_EXECUTOR=threads"), {})});
}

TEST_F(Endings, ARankMayExitInAnyWayAfterItsLastSession) {
  std::vector<ExpectedJob> jobs;
  for (const std::string& nodes : {std::string{}, two_nodes}) {
    jobs.push_back(exits_with(3, ending("session_status", nodes, 3), {"finished"}));
    jobs.push_back(exits_with(3, ending("session_late", nodes, 3), {"finished"}));
    jobs.push_back(finishes(ending("session_quick", nodes, 4)));
  }
  jobs.push_back(finishes("env $JOB_SETTINGS weft run -n 3 --keep-going endings session_quick"));
  expect_jobs(jobs, 7);
}

TEST_F(Endings, TheWatchdogEndsAJobWhoseStreamsAreLocked) {
  expect_jobs({{ending("locked_streams"), false, {"weft: deadlock: .*"}}});
}

TEST_F(Endings, ARankThatExitsTooSoonForASessionStillEndsTheJob) {
  expect_jobs(
      {{ending("session_reopened"), false, {"weft: rank 1 exited without .*"}, "finished"},
       {ending("session_missed"),
        false,
        {"weft: deadlock: rank 0 can never go on", "  exited after the last session: rank 1"},
        "finished"}});
}

}  // namespace
}  // namespace weft::test
