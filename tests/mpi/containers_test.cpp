// Ranks of one node that the kernel keeps apart, as a container for each does.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

class Containers : public ShellTest {
 protected:
  void SetUp() override {
    if (shell("unshare --map-root-user --pid --fork --mount-proc --net true").status != 0) {
      GTEST_SKIP() << "this user may not make namespaces";
    }
    output_of("weftcc " + sanitizer_flags() + " '" PROGRAMS "/isolated.c' -o app; seq 3000 >input");
  }

  /// Without address randomisation, a rank that took its own process id for a peer's would find a
  /// buffer of its own at the peer's address.
  [[nodiscard]] static std::string job(const std::string& settings, const std::string& rank) {
    return "ASAN_OPTIONS=detect_leaks=0 WEFT_SINGLE_COPY=always " + settings +
           " timeout 60 setarch -R weft run -n 3 " + rank;
  }
  void expect_success(const std::string& command) const {
    EXPECT_EQ(output_of(command + "; seq 3000 | cmp - input"), "3 ranks, 0 wrong\n") << command;
  }

  const std::string own_users = "unshare --map-root-user ";
  const std::string own_pids = own_users + "--pid --fork --kill-child --mount-proc ";
};

TEST_F(Containers, RanksRunInTheirOwnUserAndPidNamespacesAndChangeNoFile) {
  expect_success(job("", own_users + "./app input"));
  expect_success(job("", own_pids + "./app input"));
  expect_success(job("WEFT_NODES=0,0,1", own_pids + "./app input"));
}

TEST_F(Containers, RanksNeedNotBeDumpable) { expect_success(job("", "./app input hidden")); }

TEST_F(Containers, RanksRunInTheirOwnNetworkNamespaces) {
  expect_success(own_users + "env " + job("", "unshare --net ./app input"));
}

TEST_F(Containers, RanksThatShareNeitherAreToldSo) {
  const Outcome outcome = shell(job("", own_pids + "--net ./app input"));
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::HasSubstr("must share either their network namespace"));
  output_of("seq 3000 | cmp - input");
}

}  // namespace
}  // namespace weft::test
