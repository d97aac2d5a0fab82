// What becomes of a job that loses a rank, on the transport that the environment names.
#include <fmt/core.h>

#include <array>

#include "cli/jobs.hpp"

namespace weft::test {
namespace {

using Losses = JobsTest;

constexpr std::array operations{"receive",  "wildcard",   "probe",      "send",      "short_sum",
                                "long_sum", "tested_sum", "persistent", "duplicate", "fence",
                                "lock",     "get",        "counter",    "write"};

/// In which each survivor has seen every operation fail, and has then talked to the others.
ExpectedJob survived(int victim, const std::string& arguments) {
  ExpectedJob job{
      fmt::format("env $JOB_SETTINGS weft run -n 4 --keep-going --label losses {} {}", victim,
                  arguments),
      false,
      {fmt::format("weft: rank {} was killed by signal 9 .*; the others keep going", victim)},
      "succeeded|wrong code|exited"};
  for (int rank = 0; rank < 4; ++rank) {
    if (rank == victim) continue;
    for (const char* const name : operations) {
      job.once.push_back(fmt::format(
          R"(\[{}\] {} failed: .*rank {} is lost: its process has ended)", rank, name, victim));
    }
    job.once.push_back(
        fmt::format(R"(\[{}\] the survivors' ranks add up to {})", rank, 6 - victim));
    job.once.push_back(fmt::format(R"(\[{}\] lost: {})", rank, victim));
  }
  return job;
}

TEST_F(Losses, SurvivorsThatWaitGetAnErrorAndCarryOn) {
  std::vector<ExpectedJob> jobs;
  jobs.reserve(operations.size());
  for (const char* const name : operations)
    jobs.push_back(survived(jobs.size() % 2 == 0 ? 2 : 0, name));
  expect_jobs(jobs, 3);
}

TEST_F(Losses, ARankMayDieAtAnyMoment) {
  std::vector<ExpectedJob> jobs(6);
  for (int run = 0; run < 6; ++run) {
    jobs[run] = survived(run % 4, fmt::format("midway {}", 150'000 + run * 17'000));
  }
  expect_jobs(jobs, 2);
}

// Whether a survivor gets to say what its call returned depends on the machine's load.
TEST_F(Losses, ByDefaultTheJobEndsAndLeavesNothing) {
  const Outcome outcome = shell(R"(ls -A /dev/shm >before; mkdir tmp
    env $JOB_SETTINGS TMPDIR=$PWD/tmp weft run -n 4 sh -c 'echo $$ >>pids; exec losses 2 short_sum'
    status=$?; gone pids && [[ -z $(ls -A tmp) ]] && ls -A /dev/shm | cmp - before && exit $status)");
  EXPECT_EQ(outcome.status, 128 + 9);
  EXPECT_THAT(outcome.err, testing::HasSubstr("weft: rank 2 was killed by signal 9"));
  EXPECT_THAT(outcome.out, testing::Not(testing::HasSubstr("succeeded")));
}

// Its shell hides the death from the launcher, so only the ranks can find out.
TEST_F(Losses, TheRanksFindOutByThemselves) {
  expect_jobs(
      {{"env $JOB_SETTINGS weft run -n 4 bash -c 'losses 2 short_sum; ((PMI_RANK != 2)) || sleep "
        "100'",
        false,
        {"weft: rank 2 is lost: its process has ended"},
        "succeeded"}});
}

TEST_F(Losses, RanksEndWhenTheWholeLauncherIsKilled) {
  output_of(R"(env $JOB_SETTINGS weft run -n 4 bash -c 'faults late & echo $! >>pids; wait' >out &
    await lines 4 pids; await lines 1 out
    kill -STOP $!; kill -KILL $(pgrep -P $!) $!
    await gone pids)");
}

}  // namespace
}  // namespace weft::test
