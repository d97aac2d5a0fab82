// What users see of selection: `WEFT_ALGORITHM`, tuning files, and `weft plan` and `simulate`.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Choosing = ShellTest;

const std::string allreduces =
    " $build/tests/bin/api_collectives_test --gtest_filter=Reduction.Allreduce";
const std::string idle_job = " $build/tests/bin/comm_test --gtest_filter=-*";

TEST_F(Choosing, EveryListedAlgorithmIsAcceptedAndPlanned) {
  EXPECT_THAT(output_of("weft info --algorithms"),
              AllOf(HasSubstr("\nbcast=knomial\n"), HasSubstr("\nallreduce=hierarchical\n")));
  EXPECT_EQ(output_of(R"(for choice in $(weft info --algorithms); do
      width=2; [[ $choice == *=bank_* ]] && width=5
      WEFT_ALGORITHM=$choice weft plan ${choice%=*} --ranks 5 --ranks-per-node $width >plan
      grep -q "^Chosen: $choice.* says so" plan || echo $choice
    done)"),
            "");
}

TEST_F(Choosing, PlanShowsWhatACardIsGiven) {
  EXPECT_THAT(output_of("weft plan allreduce -n 2 --executor triggered"),
              AllOf(HasSubstr("at c0=1: send input[0]+0:8 to rank 1 as message 0, then c1+1"),
                    HasSubstr("atomic output[0]+0:8 op= "), HasSubstr("Queue slots: 6.")));
  EXPECT_THAT(output_of("WEFT_EXECUTOR=triggered weft plan allreduce -n 2 --atomics none"),
              HasSubstr("on the processor, reduce"));
  EXPECT_THAT(output_of("weft plan scan -n 2 --executor triggered"),
              HasSubstr("goes to the engine threads"));
  expect_failure("weft plan bcast -n 2 --executor triggered --format dot", 2, "is text");
}

TEST_F(Choosing, PlanAssumesNoBankWhereAllTrafficTakesTheNetwork) {
  for (const std::string setting : {"WEFT_TRANSPORT=tcp", "WEFT_MATCHING=provider"}) {
    EXPECT_THAT(output_of(setting + " weft plan barrier -n 2"),
                HasSubstr("Chosen: barrier=dissemination"));
  }
}

TEST_F(Choosing, ABadChoiceStopsTheJobBeforeItStarts) {
  expect_failure("WEFT_ALGORITHM=bcast=ring weft run -n 2 true", 1, "it has knomial, nary");
  expect_failure("WEFT_ALGORITHM=bcast=knomial:1 weft run -n 2 true", 1, "from 2 to");
  expect_failure("WEFT_TUNING=absent weft run -n 2 true", 1, "absent: No such file");
  write_file("bad.toml", "version = 1\n\n[[rule]]\ncollective = 3\n");
  expect_failure("WEFT_TUNING=bad.toml weft run -n 2 true", 1, "bad.toml:4: ");
}

TEST_F(Choosing, AForcedAlgorithmThatGivesWaySaysSoOnce) {
  const Outcome job = shell("WEFT_ALGORITHM=allreduce=ring weft run -n 3" + allreduces);
  EXPECT_EQ(job.status, 0);
  EXPECT_THAT(sorted_lines(job.err),
              testing::ElementsAre(
                  HasSubstr("allreduce=ring needs a commutative operator, so it gives way to")));
}

TEST_F(Choosing, RanksMustMeanTheSameButMaySpellItDifferently) {
  write_file("0.toml", "version = 1\nmodel.network.latency = 9\n");
  write_file("1.toml", "# the same\r\nversion = 1\r\n[model.network]\r\nlatency = 9.0\r\n");
  const auto job = [&](const std::string& setting) {
    return shell("weft run -n 2 bash -c '" + setting + " exec \"$0\" \"$@\"'" + idle_job);
  };
  EXPECT_EQ(job("WEFT_TUNING=$PMI_RANK.toml").status, 0);
  write_file("1.toml", "version = 1\n");
  const Outcome tunings = job("WEFT_TUNING=$PMI_RANK.toml");
  EXPECT_NE(tunings.status, 0);
  EXPECT_THAT(tunings.err, ContainsRegex("WEFT_TUNING says is .* on rank 0 but .* on rank 1"));
  EXPECT_THAT(job("WEFT_ALGORITHM=bcast=knomial:$((PMI_RANK + 2))").err,
              HasSubstr("bcast=knomial:2 on rank 0 but bcast=knomial:3 on rank 1"));
}

TEST_F(Choosing, PlanShowsTheChoiceItsReasonAndTheSteps) {
  EXPECT_THAT(output_of("weft plan allreduce --ranks 6 --bytes 1M"),
              AllOf(HasSubstr("Chosen: allreduce=bank_shares, because the cost model"),
                    HasSubstr("8 fragments of up to 128 KiB"), HasSubstr("Rank 5, on node 0:")));
  EXPECT_THAT(output_of("WEFT_NODES=0,1 WEFT_SOCKETS=0,0,1,1 weft plan bcast --ranks 8 --rank 4"),
              AllOf(HasSubstr("stage bcast@node=bank_flat on 2 ranks"),
                    HasSubstr("stage bcast@socket=bank_flat on 2 ranks"),
                    HasSubstr("wait for counter 2 of rank 0"), Not(HasSubstr("@leaders"))));
  EXPECT_THAT(output_of("WEFT_FRAGMENT_SIZE=4k weft plan allreduce --ranks 3 --bytes 40k"),
              HasSubstr("10 fragments of up to 4 KiB"));
  EXPECT_THAT(output_of("WEFT_BUFFER_SIZE=16k weft plan bcast --ranks 2 --bytes 16M"),
              AllOf(HasSubstr("=bank_flat"), HasSubstr("fragments of up to 16 KiB")));
  EXPECT_THAT(output_of("weft plan bcast --ranks 2 --ranks-per-node 1 --format dot"),
              AllOf(testing::StartsWith("digraph"), HasSubstr("r0_0 -> r1_0 [style=dashed]")));
}

TEST_F(Choosing, PlanSumsUpWhatIsTooLongToList) {
  // A sanitizer reserves more than this by itself.
  const std::string bounded = sanitizers.empty() ? "ulimit -v 1048576; " : "";
  for (const std::string call : {"weft plan alltoall", "weft plan allgatherv --rank 7",
                                 "WEFT_ALGORITHM=allgather=hierarchical weft plan allgather "
                                 "--ranks-per-node 64 --round-robin",
                                 "WEFT_ALGORITHM=allgather=hierarchical,allgather@leaders=direct "
                                 "weft plan allgather --ranks-per-node 2"}) {
    const std::string text = output_of(bounded + call + " -n 1000000");
    EXPECT_THAT(text, AllOf(HasSubstr("Chosen: "), HasSubstr("only a summary"))) << call;
    EXPECT_LT(text.size(), 2000);
  }
  EXPECT_THAT(output_of("weft plan gatherv -n 2000"),
              HasSubstr("2000 steps: 0 send, 1999 receive, 1 copy"));
  EXPECT_THAT(output_of("weft plan gatherv -n 2000 --rank 0"), HasSubstr("from rank 1999"));
  expect_failure("weft plan alltoall -n 1000000 --format dot", 2, "too long to draw");
}

TEST_F(Choosing, SimulateLabelsClosedForms) {
  EXPECT_THAT(output_of("weft simulate allreduce --ranks 2000 --ranks-per-node 64 --bytes 8"),
              AllOf(ContainsRegex("\nhierarchical +[0-9.]+ us  plans; chosen\n"),
                    ContainsRegex("\nring +[0-9.]+ us  closed form\n")));
}

TEST_F(Choosing, BadUsageNamesTheLimit) {
  expect_failure("weft simulate allreduce --ranks 1000001", 2, "from 1 to 1000000");
  expect_failure("weft simulate sum --ranks 4", 2, "they are barrier");
  expect_failure("weft plan bcast", 2, "--ranks 6");
  expect_failure("weft plan --ranks 2", 2, "collective");
  expect_failure("weft plan bcast --ranks 2 --bytes 1x", 2, "4KiB");
  expect_failure("weft plan bcast --ranks 2 --root 2", 2, "from 0 to 1");
  expect_failure("weft plan bcast --ranks 2 --round-robin", 2, "--ranks-per-node");
  expect_failure("weft tune -n 1", 2, "at least 2 ranks");
  expect_failure("weft tune -n 2 --output no/such.toml", 1, "cannot write no/such.toml");
}

}  // namespace
}  // namespace weft::test
