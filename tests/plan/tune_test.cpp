// `weft tune`. It refuses a busy machine, so these tests run with no others.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Tune = ShellTest;

const std::string allreduces =
    " $build/tests/bin/api_collectives_test --gtest_filter=Reduction.Allreduce";

TEST_F(Tune, WritesAFileThatJobsFollowAndReplacesNoneUnasked) {
  const std::string nodes = "export WEFT_NODES=0,0,1; ";
  write_file("t.toml", "mine");
  expect_failure("weft tune -n 3 -o t.toml", 1, "--force");
  EXPECT_EQ(output_of("cat t.toml"), "mine");
  EXPECT_THAT(output_of(nodes + "weft tune -n 3 --max-bytes 8 -o t.toml --force && cat t.toml"),
              AllOf(HasSubstr("level = \"node\""), HasSubstr("level = \"leaders\""),
                    HasSubstr("level = \"all\""), HasSubstr("collective = \"alltoall\""),
                    Not(HasSubstr("onesided")), Not(HasSubstr("bruck_remote"))));
  EXPECT_THAT(output_of(nodes + "WEFT_TUNING=t.toml weft plan allreduce --ranks 3"),
              ContainsRegex("Chosen: .* of t.toml:[0-9]+ says so"));
  EXPECT_EQ(shell(nodes + "WEFT_TUNING=t.toml weft run -n 3" + allreduces).status, 0);
}

TEST_F(Tune, RefusesABusyMachineAndKeepsTheOldFile) {
  write_file("t.toml", "mine");
  const Outcome outcome = shell(R"sh(
    taskset -cp "$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')" $$
    # These take the core many times in each batch. A hog that only computed would leave whole ones.
    for hog in 1 2; do
      timeout 60 bash -c 'exec 3<> <(:)
        while :; do read -t 0.0005 -u 3; for ((i = 0; i < 200; ++i)); do :; done; done' &
      hogs+=($!)
    done
    trap 'kill "${hogs[@]}"' EXIT
    chrt --idle 0 weft tune -n 2 --max-bytes 0 -o t.toml --force)sh");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("too busy to measure"));
  EXPECT_EQ(output_of("cat t.toml*"), "mine");
}

}  // namespace
}  // namespace weft::test
