// The mpiexec that job scripts call.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

class Mpiexec : public ShellTest {
 protected:
  static std::string in_mpi_home(const std::string& script) {
    return "PATH=$build/lib/weft/bin:$PATH\n" + script;
  }
  [[nodiscard]] std::vector<std::string> lines_of(const std::string& script) const {
    return sorted_lines(output_of(in_mpi_home(script)));
  }
  void expect_refusal(const std::string& script, const std::string& words) const {
    expect_failure(in_mpi_home(script), 2, words);
  }
};

TEST_F(Mpiexec, EachProgramHasItsOwnRanksVariablesAndFolder) {
  write_file("show", "echo $PMI_RANK/$PMI_SIZE $1 $ALL $ONE ${PWD##*/}");
  EXPECT_THAT(lines_of(R"(mkdir a b; show=$PWD/show; cd a
      mpiexec -genv ALL 'x y' -n 1 -env ONE=1 sh "$show" first : -np 2 -wdir ../b sh "$show" -n)"),
              testing::ElementsAre("0/3 first x y 1 a", "1/3 -n x y b", "2/3 -n x y b"));
}

TEST_F(Mpiexec, ProgramsJoinOneJobAndKnowWhichTheyAre) {
  write_file("app.c", R"(#include <mpi.h>
    #include <stdio.h>
    int main(void) {
      int *number, found, size;
      MPI_Init(0, 0);
      MPI_Comm_size(MPI_COMM_WORLD, &size);
      MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &number, &found);
      printf("%d of %d\n", *number, size);
      return MPI_Finalize();
    })");
  EXPECT_THAT(lines_of("mpicc app.c " + sanitizer_flags() + "; mpiexec -n 2 ./a.out : ./a.out"),
              testing::ElementsAre("0 of 3", "0 of 3", "1 of 3"));
}

TEST_F(Mpiexec, TheFlagsOfOpenMpiAreTaken) {
  EXPECT_THAT(lines_of(R"(echo "$HOSTNAME slots=4 # this one" >hosts
      B=2 mpirun --oversubscribe --allow-run-as-root --bind-to=none --hostfile hosts -H localhost:2 \
        --tag-output -x A=1 -x B --np 2 sh -c 'echo $A$B')"),
              testing::ElementsAre("[0] 12", "[1] 12"));
  expect_failure(in_mpi_home("mpirun --mca btl self -n 1 true"), 0, "ignoring --mca btl");
}

TEST_F(Mpiexec, SlotsGiveTheRanksUnlessACountDoes) {
  write_file("hosts", "localhost slots=2 max_slots=9\n\nlocalhost:3 # :8\nlocalhost\n");
  for (const auto& [flags, ranks] : {std::pair{"-host localhost:3", 3},
                                     {"-H localhost,localhost:4", 5},
                                     {"-f hosts", 6},
                                     {"-host localhost:99999 -n 1", 1},
                                     {"-f hosts -ppn 3", 3},
                                     {"-host localhost:3 echo : -host localhost:2", 5}}) {
    EXPECT_THAT(lines_of("mpiexec " + std::string{flags} + " echo"), testing::SizeIs(ranks))
        << flags;
  }
  expect_refusal("mpiexec -host localhost:many true", "slots in 'localhost:many'");
  expect_refusal("mpiexec -host localhost:2147483647,localhost:9 true", "more than 4096");
}

TEST_F(Mpiexec, RanksKnowTheirPlaceOnTheHost) {
  EXPECT_THAT(
      lines_of("MPI_LOCALRANKID=7 mpiexec -n 2 sh -c 'echo $MPI_LOCALRANKID/$MPI_LOCALNRANKS'"),
      testing::ElementsAre("0/2", "1/2"));
}

TEST_F(Mpiexec, MpicxxLeavesTheStandardAlone) {
  write_file("standard.cpp", "__cplusplus");
  EXPECT_EQ(lines_of("mpicxx -E -P standard.cpp; mpic++ -E -P standard.cpp"),
            lines_of("c++ -E -P standard.cpp; c++ -E -P standard.cpp"));
  EXPECT_THAT(lines_of("weftc++ -E -P standard.cpp"), testing::ElementsAre("202002L"));
  output_of(in_mpi_home("echo '#include <mpi.h>' | mpicxx -std=c++98 -fsyntax-only -x c++ -"));
}

TEST_F(Mpiexec, OtherHostsGetTheCommandToUseAndNothingRuns) {
  expect_refusal("mpiexec -hosts far:2,localhost -n 4 touch ran 'a b'",
                 "-hosts far,localhost -n 4 ");
  expect_refusal("echo far >hosts; mpiexec -f hosts touch ran 'a b'",
                 "weft exec touch ran \"a b\"");
  expect_refusal("SLURM_JOB_NUM_NODES=3 mpiexec -n 8 touch ran", "srun --mpi=pmi2 -n 8 ");
  output_of("test ! -e ran");
}

TEST_F(Mpiexec, AJobIsEndedAfterMpiexecTimeout) {
  expect_failure(in_mpi_home("MPIEXEC_TIMEOUT=1 mpiexec -n 2 sleep 100"), 1, "its time is up");
  expect_refusal("MPIEXEC_TIMEOUT=1m mpiexec true", "whole seconds");
}

TEST_F(Mpiexec, TimeInWhichTheJobIsSuspendedDoesNotCount) {
  write_file("rank", "echo $$ >$1.rank; echo $PPID >$1.supervisor; await test -e resumed");
  output_of(in_mpi_home(R"sh(
    export MPIEXEC_TIMEOUT=2
    mpiexec -n 1 bash rank all & all=$!
    mpiexec -n 1 bash rank group & group=$!
    await test -s all.supervisor -a -s group.supervisor
    stopped="$all $(cat all.rank all.supervisor) $group $(cat group.rank)"
    kill -STOP $stopped; sleep 2.3; kill -CONT $stopped
    sleep 0.1; touch resumed; wait $all; wait $group)sh"));
}

TEST_F(Mpiexec, BadUsageGetsOneLine) {
  expect_refusal("mpiexec -n 2", "name a program");
  expect_refusal("mpiexec -n 1 true :", "name a program");
  expect_refusal("mpiexec -n 0 true", "-n is '0'");
  expect_refusal("mpiexec -env A", "-env takes NAME VALUE");
  expect_refusal("mpiexec -x =1 true", "no name of a variable");
  expect_refusal("mpiexec -wdir nowhere true", "no folder");
  expect_refusal("mpiexec --bind-to desk true", "'desk'");
  expect_refusal("mpiexec --launcher ssh true", "--launcher is not a flag");
  expect_refusal("mpiexec -n 4096 true : true", "more than 4096");
  expect_failure(in_mpi_home("mpiexec true : ./absent"), 127, "./absent");
  EXPECT_THAT(output_of(in_mpi_home("mpiexec --help")), testing::HasSubstr("Example:"));
}

}  // namespace
}  // namespace weft::test
