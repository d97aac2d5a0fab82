// Jobs that recover from losses, and sessions, on the transport that the environment names.
#include <fmt/core.h>

#include "cli/jobs.hpp"

namespace weft::test {
namespace {

using Recovery = JobsTest;
using Sessions = JobsTest;

ExpectedJob recovered(const std::string& scenario, const std::vector<int>& survivors) {
  ExpectedJob job{"env $JOB_SETTINGS weft run -n 4 --keep-going --label recovering " + scenario,
                  survivors.size() == 4,
                  {},
                  "wrong|exited"};
  for (const int rank : survivors) job.once.push_back(fmt::format(R"(\[{}\] done)", rank));
  return job;
}

TEST_F(Recovery, TheCallsDoWhatUlfmSays) {
  expect_jobs({recovered("revoke", {0, 1, 2, 3}), recovered("acknowledge", {0, 3}),
               recovered("wildcard", {0, 1, 2}), recovered("across", {1, 2, 3}),
               recovered("afterwards", {0, 2, 3}), recovered("window", {0, 2, 3}),
               recovered("cxx", {1, 2, 3})},
              2);
}

TEST_F(Recovery, ARevocationNeedsNoKeepGoing) {
  output_of("env $JOB_SETTINGS weft run -n 4 recovering revoke");
}

TEST_F(Recovery, TheExampleHealsAndGivesTheSameAnswer) {
  const std::string run =
      "rm -f rod; env $JOB_SETTINGS weft run -n 3 --keep-going "
      "\"$build/examples/healing\" rod";
  const std::string answer = output_of(run);
  EXPECT_THAT(answer, testing::HasSubstr("on 3 ranks"));
  for (const std::string victim : {" 0", " 2"}) {
    const Outcome outcome = shell(run + victim);
    EXPECT_THAT(outcome.err, testing::HasSubstr("rank" + victim + " was killed"));
    EXPECT_EQ(outcome.out, "going on from step 400\n" + answer) << outcome.err;
  }
}

ExpectedJob session(const std::string& scenario, bool succeeds = true,
                    const std::vector<std::string>& lines = {}) {
  return {"env $JOB_SETTINGS weft run -n 3 sessions " + scenario, succeeds, lines, "wrong"};
}

TEST_F(Sessions, AreLocalAndOutliveFinalize) {
  expect_jobs({session("local"), session("again"), session("pair")}, 2);
}

TEST_F(Sessions, ARankThatExitsUnjoinedGivesTheOthersAnError) {
  expect_jobs({session("absent", true, {"0: .*rank 2 .*", "1: .*rank 2 .*"})});
}

}  // namespace
}  // namespace weft::test
