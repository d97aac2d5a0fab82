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
  EXPECT_THAT(
      lines_of("mpiexec -gwdir a -n 1 sh ../show : -n 1 -wdir b sh ../show : -n 1 sh ../show"),
      testing::ElementsAre("0/3 a", "1/3 b", "2/3 a"));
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

// scripts/test-cluster runs the real launchers.
class ClusterMpiexec : public Mpiexec {
 protected:
  /// What the launcher is called with, when the others are not installed.
  [[nodiscard]] std::string command_of(const std::string& launcher, const std::string& call) const {
    write_file(launcher, "#!/bin/sh\necho \"$@\"");
    return output_of("chmod +x " + launcher + "; " + with_only_own_programs(call));
  }
  static std::string with_only_own_programs(const std::string& call) {
    return "ln -sf $(command -v grep timeout) .; env -i PATH=$build/lib/weft/bin:$PWD " + call;
  }
};

TEST_F(ClusterMpiexec, OtherHostsGoToHydra) {
  EXPECT_THAT(command_of("mpiexec.hydra", "mpiexec -hosts a:2,b -l -launcher rsh prog 'x y'"),
              testing::MatchesRegex("-hosts a:2,b:1 -prepend-pattern \\[%r\\]  -launcher rsh -n 3 "
                                    "/.*/bin/weft exec -- prog x y\n"));
  EXPECT_THAT(command_of("mpiexec.hydra", "mpiexec -hosts a,b -ppn 4 -wdir /far -env A 1 prog"),
              testing::HasSubstr("-hosts a:4,b:4 -n 8 env -C /far PWD=/far A=1 /"));
  EXPECT_THAT(command_of("mpiexec.hydra", "mpiexec -host a -n 3 one : -host b,c two"),
              testing::MatchesRegex("-hosts a:3,b:1,c:1 -n 3 .* one : -n 2 .* two\n"));
}

TEST_F(ClusterMpiexec, OrToPrrteWithEveryVariable) {
  EXPECT_THAT(
      command_of("prterun", "B=2 mpiexec -x A=1 --host a:2,b:2 --map-by node -n 3 prog"),
      testing::HasSubstr("--map-by node:OVERSUBSCRIBE --host a:1,b:1 -n 3 -x PATH -x B -x A "
                         "-x MASTER_ADDR -x MASTER_PORT -x _WEFT_EXPORTED /"));
}

TEST_F(ClusterMpiexec, AnAllocationGoesToSrunExceptWithinAStep) {
  EXPECT_THAT(command_of("srun", "SLURM_JOB_NUM_NODES=3 mpiexec -ppn 2 prog"),
              testing::StartsWith("--mpi=pmi2 --kill-on-bad-exit --ntasks=6 "));
  EXPECT_THAT(lines_of("SLURM_JOB_NUM_NODES=3 SLURM_STEP_NUM_TASKS=1 mpiexec -n 2 echo here"),
              testing::ElementsAre("here", "here"));
}

TEST_F(ClusterMpiexec, WithNoLauncherButItselfItNamesThePackage) {
  output_of("ln -s $build/lib/weft/bin/mpiexec mpiexec.hydra");
  expect_failure(with_only_own_programs("mpiexec -hosts far prog"), 127, "mpich and openmpi-bin");
  expect_failure(with_only_own_programs("SLURM_JOB_NUM_NODES=2 mpiexec prog"), 127, "slurm-client");
  expect_refusal("mpiexec -hosts far,-oProxyCommand=x prog", "no name of a host");
}

TEST_F(Mpiexec, AConfigFileHasAProgramOnEachLine) {
  write_file("job",
             "# a job\n-genv ALL 7\n\n-n 1 sh -c \"echo first $ALL\"\n-n 2 echo second # two\n");
  EXPECT_THAT(lines_of("mpiexec -l -configfile job"),
              testing::ElementsAre("[0] first 7", "[1] second", "[2] second"));
  expect_refusal(": >empty; mpiexec --app empty", "empty names no program");
}

TEST_F(Mpiexec, OutputGoesWhereItIsAskedTo) {
  write_file("talk", "echo out $(cat); echo err >&2");
  EXPECT_THAT(lines_of("echo in | mpiexec -n 2 --stdin 1 --merge-stderr-to-stdout -prepend-pattern "
                       "'%r%%:' sh talk"),
              testing::ElementsAre("0%:err", "0%:out", "1%:err", "1%:out in"));
  EXPECT_THAT(lines_of("echo in | mpiexec -n 2 --stdin none -outfile-pattern o.%r -errfile e sh "
                       "talk; grep . o.* e"),
              testing::ElementsAre("e:err", "e:err", "o.0:out", "o.1:out"));
  EXPECT_THAT(
      lines_of("mpiexec -n 2 --output-filename logs sh talk </dev/null; cat logs/1/rank.1/std*"),
      testing::ElementsAre("err", "out"));
  expect_failure(in_mpi_home("mpiexec -n 1 -outfile talk/x true"), 1,
                 "cannot write the output of rank 0");
  expect_failure(in_mpi_home("mpiexec -n 2 -print-all-exitcodes true"), 0, "exit statuses: 0,0");
}

TEST_F(Mpiexec, RanksAreCountedAndBoundAsAsked) {
  const std::string cpu = "cpu=$(grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status); ";
  const std::string is_bound = R"( grep -c "Cpus_allowed_list:\s*$cpu$" /proc/self/status)";
  EXPECT_THAT(lines_of(cpu + "mpiexec -n 2 -bind-to user:$cpu" + is_bound),
              testing::ElementsAre("1", "1"));
  EXPECT_THAT(lines_of(cpu + "mpiexec --cpu-set $cpu --use-hwthread-cpus" + is_bound),
              testing::ElementsAre("1"));
  EXPECT_THAT(lines_of("mpiexec --map-by ppr:3:node echo"), testing::SizeIs(3));
  expect_refusal("mpiexec -n 2 --map-by slot:PE=9999 true", "needs 19998 cores");
  expect_refusal("mpiexec --cpu-set 3-1 true", "'3-1'");
}

TEST_F(Mpiexec, FlagsThatChangeNothingHereEarnOneWarning) {
  expect_failure(in_mpi_home("mpiexec -n 1 -launcher fork --prtemca plm ssh --map-by l3cache true"),
                 0, "ignoring -launcher fork, --prtemca plm ssh, --map-by l3cache");
  EXPECT_EQ(shell(in_mpi_home("mpiexec -q -n 1 -launcher fork true")).err, "");
}

TEST_F(Mpiexec, AJobIsEndedAfterMpiexecTimeout) {
  expect_failure(in_mpi_home("MPIEXEC_TIMEOUT=1 mpiexec -n 2 sleep 100"), 1, "its time is up");
  expect_failure(in_mpi_home("mpiexec --timeout 1 -n 1 sleep 100"), 1, "its time is up");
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
  expect_refusal("mpiexec --launch ssh true", "--launch is not a flag");
  expect_refusal("mpiexec -n 4096 true : true", "more than 4096");
  expect_failure(in_mpi_home("mpiexec true : ./absent"), 127, "./absent");
  EXPECT_THAT(output_of(in_mpi_home("mpiexec --help")), testing::HasSubstr("Example:"));
}

}  // namespace
}  // namespace weft::test
