// Spawning, ports and published names, on the transport that the environment names.
#include "base/environment.hpp"
#include "cli/jobs.hpp"

namespace weft::test {
namespace {

using Spawning = JobsTest;
using Ports = JobsTest;

const std::string alone = "env $JOB_SETTINGS spawning ";
const std::string two_ranks = "env $JOB_SETTINGS weft run -n 2 spawning ";

ExpectedJob success(const std::string& command, const std::vector<std::string>& lines = {}) {
  return {command, true, lines, "wrong"};
}

TEST_F(Spawning, ChildrenShareTheNodeOfTheirParents) {
  const bool has_nodes = !impl::variable("JOB_SETTINGS").ends_with("=tcp");
  expect_jobs({success("MPIEXEC_UNIVERSE_SIZE=9 " + two_ranks + "parent",
                       {"the universe has 9", has_nodes ? "5 share a node" : ". share a node"}),
               success(alone + "parent", {"the universe has [1-9][0-9]*",
                                          has_nodes ? "4 share a node" : ". share a node"})});
}

TEST_F(Spawning, ChildrenSpawnToo) {
  expect_jobs({success(two_ranks + "first", {"6 in the family"})});
}

TEST_F(Spawning, DisconnectedChildrenLeaveNothingOpen) {
  expect_jobs({success(two_ranks + "many")});
}

TEST_F(Spawning, EachProgramGetsItsOwnArgumentsFolderAndVariables) {
  expect_jobs({success(two_ranks + "several", {R"(program 0 in else where has a b;\$c="d")",
                                               "program 1 in .* has deep red"})});
}

TEST_F(Spawning, ChildrenThatNeverJoinAreAnErrorOfTheCall) {
  expect_jobs({success(two_ranks + "fail ./absent", {".*cannot run './absent'.*"}),
               success(two_ranks + "fail false", {".*MPI_Comm_spawn: .*status 1.*"}),
               success(two_ranks + "fail true", {".*MPI_Comm_spawn: .*"}),
               success(two_ranks + "fail sh -c 'kill -9 $$'", {".*MPI_Comm_spawn: .*"}),
               success(alone + "fail false", {".*MPI_Comm_spawn: .*status 1.*"})},
              2);
}

TEST_F(Spawning, ChildrenThatAreTooSlowAreAnErrorInTheStatedTime) {
  expect_jobs({success("WEFT_JOIN_TIMEOUT=3 " + two_ranks + "fail sleep 5",
                       {".*have not joined within 3 s.*"})});
}

TEST_F(Spawning, AChildThatDiesEndsTheJobUnlessItKeepsGoing) {
  expect_jobs({{two_ranks + "outlive", false, {}, "outlived"},
               {"env $JOB_SETTINGS weft run -n 2 --keep-going spawning outlive",
                false,
                {"outlived"},
                "wrong"}});
}

TEST_F(Spawning, AChildsSigtermIsReportedUnlessItsParentsFailureCausedIt) {
  expect_jobs({{two_ranks + "await", false, {".*rank 0 was killed by .*SIGTERM.*"}, "wrong"},
               {two_ranks + "give_up", false, {".*exited with status 3"}, "SIGTERM"}});
}

TEST_F(Ports, OnlyACallerWithTheSecretGetsAnything) {
  const std::string out = output_of(two_ranks + R"(serve "$PWD" & server=$!
    await lines 1 port; name=$(<port)
    wrong=$(sed -E 's|/[0-9a-f]{32}/|/0123456789abcdef0123456789abcdef/|' port)
    )" + two_ranks + R"(miss "$wrong"
    )" + two_ranks + R"(connect "$PWD"
    wait $server
    )" + two_ranks + R"(miss "$name")");
  EXPECT_THAT(out, testing::ContainsRegex("MPI_Comm_connect: .*\nserved\n.*MPI_Comm_connect: "));
}

TEST_F(Ports, MisuseGivesTheStandardsErrors) {
  expect_jobs({success(alone + "misuse"), success(two_ranks + "miss nonsense", {".*port.*"})});
}

TEST_F(Ports, TwoJobsJoinOverASocket) { expect_jobs({success(alone + "join")}); }

}  // namespace
}  // namespace weft::test
