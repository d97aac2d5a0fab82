// The watchdog ends no job that is only short of credit, suspended, or cut off for a while.
#include <fmt/core.h>

#include "cli/jobs.hpp"

namespace weft::test {
namespace {

using Credit = JobsTest;

const std::string raising = "weft: raising credit: .* up to 256 MiB more.*";

ExpectedJob is_rescued(const std::string& command) {
  return {command, true, {raising, "finished"}, "deadlock|wrong|dropped"};
}

TEST_F(Credit, ItIsRaisedForSendsThatComeBeforeTheirReceives) {
  expect_jobs(
      {is_rescued(ending("short_sends")),
       is_rescued(ending("short_sends", "WEFT_NODES=0,1")),
       is_rescued(ending("own_sends", "WEFT_CHECKS=off")),
       is_rescued(ending("pool_sends")),
       is_rescued(ending("sends_beside_thread")),
       {ending("short_sends", "WEFT_CREDIT=4MiB"), false, {"weft: deadlock: .*"}, "raising"}});
}

TEST_F(Credit, TheReserveIsBoundedAndComesBack) {
  expect_jobs({is_rescued(ending("repeated_sends")),
               {ending("endless_sends"), false, {raising, "weft: deadlock: .*"}}});
}

using Suspension = JobsTest;

/// The steps run while rank 0 waits for rank 1. They have the ranks' process ids in $p0 and $p1.
ExpectedJob outlasts(const std::string& folder, const std::string& steps) {
  return {fmt::format("mkdir {0}; cd {0}; {1} >out & await lines 2 out; "
                      "eval $(sed 's/^/p/; s/ /=/' out); {2}; wait $!",
                      folder, ending("held_up", "WEFT_TIMEOUT=4"), steps),
          true,
          {},
          "weft"};
}

// Each keeps the job waiting for a while after it has resumed, so that a snapshot shows the wait.
TEST_F(Suspension, TimeInWhichRanksWereStoppedDoesNotCount) {
  const std::string finish = "; sleep 1.5; touch go";
  expect_jobs(
      {outlasts("together", "sleep 0.5; kill -STOP $p0 $p1; sleep 5; kill -CONT $p0 $p1" + finish),
       outlasts("apart",
                "kill -STOP $p1; sleep 3; kill -STOP $p0; sleep 0.5; "
                "kill -CONT $p0; sleep 2; kill -CONT $p1" +
                    finish)});
}

using Containers = JobsTest;

// Every rank is process 1 there, and root.
TEST_F(Containers, TheWatchdogWorksAcrossUserAndPidNamespacesAndIsHarmlessAcrossNetworks) {
  const std::string contained = "unshare -Urpf --kill-child";
  if (!sanitizers.empty() || shell(contained + " -n true").status != 0) {
    GTEST_SKIP() << "it needs namespaces, and no sanitizer that reads /proc";
  }
  const auto run = [&](const std::string& command) {
    return fmt::format("weft run -n 4 {} {}", contained, command);
  };
  expect_jobs({{run("faults ring"), false, {"weft: deadlock: ranks 0-3 can never go on"}},
               {run("faults rescued_by_thread"), true, {}, "."},
               {run("endings session_quick"), true, {"finished"}, "weft"},
               {"weft run -n 4 unshare -n true 2>/dev/null || exit 0; "
                "weft run -n 4 unshare -n faults equal_signatures",
                true,
                {},
                "lost|deadlock"}});
}

/// Each rank has a network namespace of its own, and `ip -n one link set wire down` cuts the link.
/// Both have a bridge with the same address, and rank 1 has a first address that leads nowhere.
class Hosts : public JobsTest {
 protected:
  void SetUp() override {
    write_file("hosts", R"sh(set -e
      PATH=$PATH:/usr/sbin:/sbin
      mount -t tmpfs tmpfs /run
      ip netns add zero; ip netns add one
      for host in zero one; do
        ip -n $host link add name near up type veth peer name far
        ip -n $host link set far up
        ip -n $host address add 172.17.0.1/16 dev near
      done
      ip -n one address add 198.51.100.1/24 dev far
      ip -n zero link add name wire type veth peer name wire netns one
      ip -n zero address add 192.0.2.1/24 dev wire; ip -n one address add 192.0.2.2/24 dev wire
      for host in zero one; do ip -n $host link set wire up; done
      for host in zero one; do await eval "ip -n $host link show wire | grep -q 'state UP'"; done
      start() {
        weft run -n 2 bash -c 'hosts=(zero one); exec ip netns exec ${hosts[PMI_RANK]} ring' &>out &
        await lines 2 out
      }
      eval "$1")sh");
    if (shell("unshare -rnm bash hosts true").status != 0) {
      GTEST_SKIP() << "it needs ip(8) and network namespaces";
    }
  }

  static std::string with_job(const std::string& folder, int timeout, const std::string& steps) {
    return fmt::format(
        "mkdir {0}; cd {0}; WEFT_HOST_TIMEOUT={1} unshare -rnm bash ../hosts "
        "'start; {2}; touch go; wait $!; cat out'",
        folder, timeout, steps);
  }
};

TEST_F(Hosts, ASilentOneEarnsAWarningAndIsLostOnlyInRunningTime) {
  const std::string cut = "ip -n one link set wire down; ";
  const std::string mend = "ip -n one link set wire up; ";
  const std::string warning = R"(weft: the host at 192\.0\.2\.2 has not answered rank 0 for )";
  expect_jobs({
      {with_job("outage", 10,
                cut + "await grep -q \"answered rank 0\" out; " + mend +
                    "await grep -q \"rank 0 again\" out"),
       true,
       {warning + "5 s; it is taken as lost after 10 s"},
       "is lost|cannot"},
      {with_job("loss", 4, cut + "await grep -q \"1 is lost\" out"),
       true,
       {warning + ".*", R"(rank 1 is lost: the host at 192\.0\.2\.2 no longer answers rank 0)"},
       "cannot"},
      {with_job("suspended", 4,
                "pids=$(<out); kill -STOP $pids; " + cut + "sleep 5; " + mend +
                    "kill -CONT $pids; sleep 1.5"),
       true,
       {},
       "is lost|cannot"},
  });
}

}  // namespace
}  // namespace weft::test
