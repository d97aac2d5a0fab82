// Joining a job: alone, under `weft run` and under Hydra.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Join = ShellTest;

TEST_F(Join, AProgramStartedAloneIsAJobOfOne) {
  EXPECT_EQ(output_of("rank_program exchange who"), "0 of 1, host 0, program 0\n");
  EXPECT_EQ(shell("rank_program abort=9").status, 9);
  EXPECT_EQ(shell("rank_program abort=256").status, 1);
  expect_failure("rank_program lookup=nothing", 1, "nothing");
}

TEST_F(Join, RanksExchangeAnyBytes) {
  EXPECT_THAT(sorted_lines(output_of("weft run -n 3 rank_program exchange fence who")),
              ElementsAre("0 of 3, host 0, program 0", "1 of 3, host 0, program 0",
                          "2 of 3, host 0, program 0"));
}

TEST_F(Join, AMissingValueIsAnError) {
  EXPECT_THAT(shell("weft run -n 1 rank_program lookup=nothing").err, HasSubstr("key=nothing"));
}

TEST_F(Join, ManyMoreRanksThanCoresOrOpenFiles) {
  EXPECT_EQ(output_of("ulimit -Sn 64; weft run -n 60 rank_program fence who | wc -l"), "60\n");
  EXPECT_EQ(output_of("ulimit -Sn 64; weft run -n 1 sh -c 'ulimit -Sn'"), "64\n");
}

TEST_F(Join, AScriptRunsProgramsInTurn) {
  output_of(R"(weft run -n 2 sh -ec 'for salt in a b c; do rank_program exchange=$salt; done')");
}

TEST_F(Join, AChildOfARankIsAJobOfItsOwnAndHoldsNoSocket) {
  EXPECT_EQ(output_of(R"(weft run -n 2 rank_program \
                           '1:shell=rank_program who && ! ls -l /proc/self/fd | grep socket' fence)"),
            "0 of 1, host 0, program 0\n");
  EXPECT_EQ(output_of("weft run -n 2 rank_program '1:shell=weft run -n 3 rank_program fence who' "
                      "fence | grep -c 'of 3'"),
            "3\n");
}

TEST_F(Join, ABrokenEnvironmentNeverGivesAJobOfOne) {
  expect_failure("PMI_FD=77 PMI_RANK=0 PMI_SIZE=2 rank_program", 1, "PMI_FD is 77");
  expect_failure("PMI_FD=1 PMI_RANK=0 PMI_SIZE=2 rank_program", 1, "PMI_FD is 1");
  expect_failure("PMI_FD=5 PMI_RANK=2 PMI_SIZE=2 rank_program", 1, "PMI_RANK is '2'");
  expect_failure("PMI_FD=5 PMI_RANK=0 rank_program", 1, "PMI_SIZE is not");
  expect_failure("PMIX_RANK=0 rank_program", 1, "PMIX_RANK");
}

TEST_F(Join, HydraPlacesRanksAndPrograms) {
  const std::string out = output_of(
      "mpiexec.hydra -launcher fork -localhost 127.0.0.1 -hosts 127.0.0.2:2,127.0.0.3:1 "
      "-n 3 weft exec rank_program exchange who : -n 1 rank_program exchange who");
  EXPECT_THAT(sorted_lines(out),
              ElementsAre("0 of 4, host 0, program 0", "1 of 4, host 0, program 0",
                          "2 of 4, host 1, program 0", "3 of 4, host 0, program 1"));
}

TEST_F(Join, HydraTakesAnAbortAndServesOneProgramARank) {
  const std::string hydra = "mpiexec.hydra -launcher fork -localhost 127.0.0.1 ";
  EXPECT_EQ(shell(hydra + "-n 2 rank_program fence 1:abort=7 hang").status, 7);
  EXPECT_EQ(shell(hydra + "-n 2 rank_program fence 1:abort=256 hang").status, 1);
  EXPECT_THAT(shell(hydra + "-n 1 sh -c 'rank_program; rank_program'").err,
              HasSubstr("serves only the first program"));
}

TEST_F(Join, ValgrindFindsNothing) {
  if (!sanitizers.empty()) GTEST_SKIP() << "valgrind cannot run a sanitized program";
  output_of("weft run -n 2 valgrind -q --error-exitcode=9 --leak-check=full rank_program fence");
}

TEST_F(Join, GdbPromptsAndRunsItsProgramTwice) {
  const Outcome outcome = shell(R"(
    { await grep -qs '(gdb) $' log; printf 'set confirm off\nrun\nrun\nquit\n'; } |
      weft run -n 1 gdb -q -nx -iex 'set debuginfod enabled off' --args rank_program crash >log
    grep -c 'received signal SIGSEGV' log)");
  EXPECT_EQ(outcome.out, "2\n") << outcome.err;
}

}  // namespace
}  // namespace weft::test
