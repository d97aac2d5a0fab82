// `weft verify`: its flags, its report, and how it ends when a plan is wrong.
#include "cli/verify.hpp"

#include "cli/failure.hpp"
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using Verify = ShellTest;

TEST_F(Verify, PrintsWhatItCovered) {
  // 3 + 4 roots, 4 radices and 2 lengths.
  EXPECT_THAT(output_of("weft verify --ranks 3,4 --only bcast=knomial"),
              testing::ContainsRegex("\nbcast +knomial +2-5 +56\n\nProved 56 calls on 3,4 ranks"));
  EXPECT_THAT(
      output_of("weft verify --ranks 2 --only scan"),
      testing::ContainsRegex("\nscan +bank_chain +[1-9][0-9]*\nscan +\\(as selected\\) +[1-9]"));
}

TEST_F(Verify, CoversUnevenPlacements) {
  EXPECT_THAT(output_of("weft verify --ranks 9 --only barrier=hierarchical"),
              testing::HasSubstr("\n10 of them were on uneven placements"));
  EXPECT_EQ(shell("weft verify --ranks 1-2 --only barrier=hierarchical").status, 1);
}

TEST_F(Verify, RefusesBadFlagsAtOnce) {
  for (const std::string ranks : {"0", "-3", "5-", "8-4", "1-257", "1-99999999999", "many", ","}) {
    expect_failure("weft verify --ranks=" + ranks, 2, "from 1 to 256");
  }
  expect_failure("weft verify --only sum", 2, "barrier, fanin");
  expect_failure("weft verify --only scan=ring", 2, "it has recursive_doubling, chain");
}

TEST_F(Verify, FailsWithTheSmallestCounterexample) {
  const auto with_roots_mixed_up = [](impl::Cast& cast) {
    if (cast.ranks.size() >= 3) cast.ranks[2].call.root = Rank{1};
    return impl::verify(cast.ranks);
  };
  cli::Options options{{"verify"}, {"--ranks", "1-9", "--only", "bcast=chain"}};
  testing::internal::CaptureStdout();
  EXPECT_EQ(cli::exit_status_of([&] { return cli::verify_with(options, with_roots_mixed_up); }), 1);
  const std::string report = testing::internal::GetCapturedStdout();
  EXPECT_THAT(report, testing::ContainsRegex("chain +FAILED\n\nbcast=chain on 3 ranks.* root 0"));
  EXPECT_THAT(report, testing::HasSubstr("should come from byte 0 of r1, but holds byte 0 of r0"));
  EXPECT_THAT(report, testing::Not(testing::HasSubstr("Proved")));
}

}  // namespace
}  // namespace weft::test
