// Start-up as a user meets it: places, nodes and the configuration check. scripts/test-cluster has
// the real launchers.
#include "cli/shell.hpp"
#include "process/configuration_check.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Places = ShellTest;
using Nodes = ShellTest;
using SharedConfiguration = ShellTest;

const std::string alone = "0 of 1, host 0, program 0\n";

TEST_F(Places, ManyTasksWithoutPmiAreRefused) {
  for (const std::string count : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
    expect_failure(count + "=2 rank_program", 1, count + " is 2");
    expect_failure(count + "=2 rank_program", 1, "--mpi=pmix");
    EXPECT_EQ(output_of(count + "=1 rank_program who"), alone);
  }
}

TEST_F(Places, AnAllocationIsNotALaunch) {
  EXPECT_EQ(output_of("SLURM_JOB_ID=5 SLURM_NTASKS=8 SLURM_PROCID=0 rank_program who"), alone);
}

TEST_F(Places, AMissingPmixServerIsAnError) {
  const Outcome outcome = shell("PMIX_RANK=0 PMIX_NAMESPACE=gone rank_program who");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("PMIx cannot reach the launcher"));
}

TEST_F(Places, AnOuterStepsPmixIsIgnored) {
  expect_failure(
      "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.5.0 SLURM_STEP_ID=1 SLURM_STEP_NUM_TASKS=2 "
      "rank_program",
      1, "SLURM_STEP_NUM_TASKS is 2");
}

TEST_F(Places, AnInnerLauncherWinsAndPmixStaysUnloaded) {
  for (const std::string launcher : {"weft run", "mpiexec.hydra -launcher fork -host 127.0.0.1"}) {
    EXPECT_THAT(
        output_of("PMIX_RANK=3 PMIX_NAMESPACE=outer SLURM_STEP_NUM_TASKS=4 " + launcher +
                  " -n 2 rank_program '1:shell=! grep libpmix /proc/$PPID/maps' fence 1:who"),
        "1 of 2, host 0, program 0\n");
  }
}

TEST_F(Places, ARanksChildIsAloneUnlessItIsLaunchedAgain) {
  const std::string step = "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 weft run -n 1 rank_program ";
  EXPECT_EQ(output_of(step + "'shell=rank_program who'"), alone);
  EXPECT_THAT(shell(step + "'shell=SLURM_STEP_ID=1 rank_program'").err, HasSubstr("--mpi=pmix"));
}

const std::string torchrun = "TORCHELASTIC_RUN_ID=7 WORLD_SIZE=2 ";

TEST_F(Places, TorchrunsWorkersAreRefused) {
  expect_failure(torchrun + "rank_program", 1, "WORLD_SIZE is 2, but torchrun");
  EXPECT_EQ(output_of("TORCHELASTIC_RUN_ID=7 WORLD_SIZE=1 rank_program who"), alone);
  EXPECT_EQ(output_of("WORLD_SIZE=2 rank_program who"), alone);
}

TEST_F(Places, UnderTorchrunARanksChildIsAloneUnlessItIsAWorkerAgain) {
  const std::string rank = "weft run -n 1 rank_program ";
  EXPECT_EQ(output_of(torchrun + rank + "'shell=rank_program who'"), alone);
  EXPECT_THAT(shell(rank + "'shell=" + torchrun + "rank_program'").err, HasSubstr("but torchrun"));
  EXPECT_THAT(shell(torchrun + rank + "'shell=TORCHELASTIC_RUN_ID=8 rank_program'").err,
              HasSubstr("but torchrun"));
}

TEST_F(Nodes, AShortListRepeats) {
  EXPECT_THAT(sorted_lines(output_of("WEFT_NODES=0,5,5 weft run -n 4 rank_program who")),
              ElementsAre("0 of 4, host 0, program 0", "1 of 4, host 1, program 0",
                          "2 of 4, host 1, program 0", "3 of 4, host 0, program 0"));
}

TEST_F(Nodes, ALongListGivesItsFirstEntries) {
  EXPECT_THAT(sorted_lines(output_of("WEFT_NODES=3,1,3,3 weft run -n 2 rank_program who")),
              ElementsAre("0 of 2, host 0, program 0", "1 of 2, host 1, program 0"));
  EXPECT_EQ(output_of("WEFT_NODES=0,1 rank_program who"), alone);
}

TEST_F(Nodes, ABadListIsRefused) {
  for (const std::string list : {"0,,1", "0,", ",", "-1", "a", "0 1", "9999999999"}) {
    expect_failure("WEFT_NODES='" + list + "' rank_program", 1, "WEFT_NODES is '" + list + "'");
  }
}

TEST_F(Nodes, ANodeCannotSpanHosts) {
  EXPECT_THAT(shell("WEFT_NODES=0,1,1 mpiexec.hydra -launcher fork -localhost 127.0.0.1 "
                    "-hosts 127.0.0.2:2,127.0.0.3:1 -n 3 rank_program")
                  .err,
              HasSubstr("puts ranks 1 and 2 on node 1, but their hosts differ"));
}

/// A job of three in which only rank 2 has these variables.
std::string with_odd_rank(const std::string& variables) {
  return "weft run -n 3 sh -c '[ $PMI_RANK != 2 ] || export " + variables +
         "; exec rank_program offer fence accept fence'";
}

TEST_F(SharedConfiguration, AllRanksGetOneKeyThatOtherJobsDoNot) {
  const std::string job = "weft run -n 3 rank_program offer fence accept; ";
  EXPECT_EQ(output_of("{ " + job + job + "} | sort | uniq -c | awk '{ print $1 }'"), "3\n3\n");
}

TEST_F(SharedConfiguration, ASharedSettingMustBeTheSame) {
  const auto refusal = [&](const std::string& variable) {
    const Outcome outcome = shell(with_odd_rank(variable));
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  };
  EXPECT_THAT(refusal("WEFT_CREDIT=64k"),
              HasSubstr("WEFT_CREDIT is 4194304 on rank 0 but 65536 on rank 2"));
  EXPECT_THAT(refusal("WEFT_NODES=0,1"), HasSubstr("is auto on rank 0 but 0,1 on rank 2"));
  EXPECT_THAT(refusal("WEFT_SINGLE_COPY=never"), HasSubstr("auto on rank 0 but never on rank 2"));
}

TEST_F(SharedConfiguration, SpellingsAndPrivateSettingsMayDiffer) {
  output_of(with_odd_rank("WEFT_CREDIT=4096k WEFT_SPIN=0"));
}

TEST_F(SharedConfiguration, AnotherWireVersionIsRefused) {
  EXPECT_THAT(shell("weft run -n 2 rank_program 0:configuration=wire=0 fence 1:accept fence").err,
              HasSubstr("wire version is 0 on rank 0 but " + std::to_string(impl::wire_version) +
                        " on rank 1"));
}

}  // namespace
}  // namespace weft::test
