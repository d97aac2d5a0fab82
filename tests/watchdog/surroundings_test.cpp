// Jobs in places that are short of something. Each works, or says which limit to raise.
#include <fmt/core.h>
#include <unistd.h>

#include "cli/jobs.hpp"

namespace weft::test {
namespace {

using Surroundings = JobsTest;

const std::string launch = "env $JOB_SETTINGS weft run";
const std::string stress = " stress --steps 20 --threads 1";

ExpectedJob works(const std::string& command) { return {command, true, {"all right"}, "weft: "}; }

TEST_F(Surroundings, ItNeedsNeitherCrossMemoryNorLockedMemoryNorAllCores) {
  const std::string job = launch + " -n 3" + stress;
  expect_jobs(
      {works("without_cross_memory " + job), works("ulimit -l 0; " + job),
       works("taskset -c $(grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status) " + job)});
}

TEST_F(Surroundings, TwoJobsRunAtOnce) {
  expect_jobs({works(launch + " -n 3" + stress), works(launch + " -n 3" + stress)});
}

TEST_F(Surroundings, ItNeedsNoDevShm) {
  if (shell("unshare -rm true").status != 0) GTEST_SKIP() << "no mount namespace can be made";
  const auto after = [](const char* mounts) {
    return works(fmt::format("unshare -rm bash -c '{} && {} -n 3{}'", mounts, launch, stress));
  };
  expect_jobs({after("mount -t tmpfs -o size=4k tmpfs /dev/shm"),
               after("touch null && mount --bind /dev/null null && mount -t tmpfs tmpfs /dev && "
                     "touch /dev/null && mount --bind null /dev/null")});
}

TEST_F(Surroundings, AUserWhoIsNotRootRunsJobsAndSeesOnlyTheirOwn) {
  if (::geteuid() != 0) GTEST_SKIP() << "every other test has shown it";
  const std::string as_nobody =
      "LD_LIBRARY_PATH=$PWD/lib PATH=$PWD/bin:/usr/bin:/bin setpriv --reuid 65534 --regid 65534 "
      "--clear-groups ";
  output_of(
      "mkdir bin lib; cp $build/bin/weft $build/tests/bin/stress bin; "
      "cp -r $build/lib/* lib; chmod -R a+rX .");
  expect_jobs({works(as_nobody + launch + " -n 3" + stress),
               {launch + " -n 4 faults late >pid & await test -s pid; " + as_nobody +
                    "weft status | grep faults; touch go; wait $!",
                true,
                {},
                "faults"}},
              1);
}

TEST_F(Surroundings, SixtyFourRanksShareTheCores) {
  if (!sanitizers.empty()) GTEST_SKIP() << "a sanitizer takes too much memory for so many";
  expect_jobs({works(launch + " -n 64 stress --steps 6 --threads 1")});
}

TEST_F(Surroundings, TheWatchOutlastsAWantOfMemory) {
  if (!sanitizers.empty()) GTEST_SKIP() << "a sanitizer has its own allocator";
  // One heap for all threads, and no caches. The provider's own threads are not on trial.
  expect_jobs({works(
      "GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0 weft run -n 2 famine")});
}

class Limited : public JobsTest {
 protected:
  /// From too low a value to one that is enough, the job must work or name the limit.
  void sweep(char flag, std::initializer_list<int> values) const {
    std::vector<bool> successes;
    for (const int value : values) {
      const auto [status, out, err] = shell(fmt::format(
          "{} -n 3 bash -c 'exec 3>&- 4>&-; ulimit -{} {}; exec{}'", launch, flag, value, stress));
      SCOPED_TRACE(fmt::format("ulimit -{} {}", flag, value));
      successes.push_back(status == 0);
      EXPECT_THAT(status == 0 ? out : err,
                  testing::HasSubstr(
                      status == 0 ? "all right"
                                  : fmt::format("`ulimit -{}`, which allows {}", flag, value)));
    }
    EXPECT_FALSE(successes.front());
    EXPECT_TRUE(successes.back());
  }
};

TEST_F(Limited, OpenFiles) {
  if (!sanitizers.empty()) GTEST_SKIP() << "a sanitizer needs descriptors of its own";
  sweep('n', {4, 5, 6, 8, 10, 13, 16, 20, 24, 64});
}

TEST_F(Limited, AddressSpace) {
  if (!sanitizers.empty()) GTEST_SKIP() << "a sanitizer reserves terabytes";
  sweep('v', {20'000, 40'000, 80'000, 160'000, 320'000, 4'000'000});
}

TEST_F(Limited, FileSize) { sweep('f', {1, 1000, 20'000, 1'000'000'000}); }

}  // namespace
}  // namespace weft::test
