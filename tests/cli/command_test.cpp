// Flags, help, binding and `weft info`.
#include "base/version.hpp"
#include "cli/launch/binding.hpp"
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Command = ShellTest;

const std::string show_cpus = " awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status";

TEST_F(Command, BadUsageGetsOneLine) {
  expect_failure("weft", 2, "subcommand");
  expect_failure("weft walk", 2, "'walk'");
  expect_failure("weft run true", 2, "-n 4");
  expect_failure("weft run -n 2", 2, "name a program");
  expect_failure("weft exec", 2, "name a program");
  expect_failure("weft run -n 2 --lable true", 2, "--lable");
  expect_failure("weft info --sttings", 2, "--sttings");
  expect_failure("weft run -n 2 --bind-to socket true", 2, "socket");
  expect_failure("weft run -n 1 --bind-to none --cores-per-rank 1 true", 2, "cannot go with");
  expect_failure("weft run -n 4096 --cores-per-rank 8192 true", 2, "needs 33554432 cores");
  for (const std::string count : {"0", "-1", "two", "2x", "4097", "99999999999"}) {
    expect_failure("weft run -n " + count + " true", 2, "-n is '" + count + "'");
  }
}

TEST_F(Command, AProgramThatCannotStartGetsOneLine) {
  write_file("plain", "");
  write_file("script", "#!/no/such/shell\n");
  for (const std::string start : {"weft run -n 3 ", "weft exec "}) {
    expect_failure(start + "no-such-program", 127, "'no-such-program': not found");
    expect_failure(start + "$'two\\nlines'", 127, "two\\x0alines");
    expect_failure(start + "plain", 127, "did you mean './plain'");
    expect_failure(start + "./plain", 126, "Permission denied");
    expect_failure("chmod +x script; " + start + "./script", 126, "interpreter");
  }
}

TEST_F(Command, TooFewDescriptorsGetOneLine) {
  expect_failure("ulimit -n 64; weft run -n 100 true", 1, "ulimit -Hn allows 64");
  output_of("ulimit -n 64; weft run -n 8 true");
}

TEST_F(Command, ABadSettingGetsOneLine) {
  expect_failure("WEFT_LOG=loud weft run -n 3 true", 1, "must be warning or info");
  expect_failure("WEFT_LOGG=info weft info", 0, "the nearest is WEFT_LOG");
}

TEST_F(Command, TheProgramsArgumentsAreUntouched) {
  for (const std::string start : {"weft run -n 1 ", "weft run -n 1 -- ", "weft exec "}) {
    EXPECT_EQ(output_of(start + "printf '<%s>' -n --help -- '' '[a,b]' ++ 'a b' info"),
              "<-n><--help><--><><[a,b]><++><a b><info>");
  }
}

TEST_F(Command, HelpHasExamples) {
  for (const std::string name :
       {"run", "exec", "info", "status", "bench", "plan", "simulate", "tune", "verify"}) {
    EXPECT_THAT(output_of("weft --help"), HasSubstr("weft " + name));
    EXPECT_THAT(output_of("weft " + name + " --help | grep -A1 Example"),
                HasSubstr("weft " + name));
  }
}

TEST_F(Command, LongOnesShowProgressOnlyOnATerminal) {
  for (const auto& [command, words] :
       {std::pair<std::string, std::string>{"verify --only bcast --ranks 2", "proving bcast="},
        {"simulate bcast --ranks 4", "simulating knomial"},
        {"bench bcast --sizes 8 --iterations 1 --json", "timing bcast of 8 bytes"}}) {
    EXPECT_THAT(output_of("script -qec 'weft " + command + "' /dev/null"), HasSubstr(words));
    EXPECT_EQ(shell("weft " + command).err, "");
  }
}

TEST_F(Command, NoFunctionOfTheStandardIsUnsupported) {
  EXPECT_THAT(output_of("weft info --unsupported"), HasSubstr("Extensions of MPICH:\n  MPIX_"));
  // That one is Open MPI's own, despite its name.
  EXPECT_EQ(output_of("weft info --unsupported | grep '^  MPI_'"), "  MPI_Session_set_info\n");
}

TEST_F(Command, AMovedInstallationFindsItsOwnFiles) {
  const std::string out = output_of(R"(
    mkdir -p 'a b'/{bin,etc}; cp "$build/bin/weft" 'a b/bin'; ln -s 'a b/bin/weft' link
    printf 'log = "info"\nspin = 5\n' >'a b/etc/weft.toml'
    ./link info; WEFT_SPIN=7 ./link info --settings)");
  EXPECT_THAT(out, HasSubstr("Weft " + std::string{impl::version}));
  EXPECT_THAT(out, HasSubstr(folder() + "/a b/lib/libweft.so.0 (absent)"));
  EXPECT_THAT(out, HasSubstr("WEFT_LOG=info (" + folder() + "/a b/etc/weft.toml)"));
  EXPECT_THAT(out, HasSubstr("WEFT_SPIN=7 (environment)"));
  EXPECT_THAT(out, HasSubstr("WEFT_CREDIT=4MiB (default)"));
}

TEST_F(Command, RanksRunOnTheirOwnCores) {
  const std::vector<cli::Cpus> cores = cli::available_cores();
  if (cores.size() < 2) GTEST_SKIP() << "needs two cores";
  const Outcome outcome =
      shell("weft run -n 2 --cores-per-rank 1 --label --report-bindings" + show_cpus);
  EXPECT_THAT(sorted_lines(outcome.out),
              ElementsAre("[0] " + cli::as_ranges(cores[0]), "[1] " + cli::as_ranges(cores[1])));
  EXPECT_THAT(outcome.err,
              HasSubstr("weft: rank 1 is bound to 1 core: CPUs " + cli::as_ranges(cores[1])));
}

TEST_F(Command, RanksStayWithinTheLaunchersCpus) {
  const std::string cpu = std::to_string(cli::available_cores().back().back());
  const std::string run = "taskset -c " + cpu + " weft run -n ";
  EXPECT_EQ(output_of(run + "1" + show_cpus), cpu + "\n");
  EXPECT_EQ(output_of(run + "3" + show_cpus + " | uniq"), cpu + "\n");
  EXPECT_EQ(output_of("weft run -n 2 --bind-to none" + show_cpus + " | uniq"),
            output_of(show_cpus));
  EXPECT_EQ(output_of("weft run -n 1 sh -c 'echo ${HWLOC_PLUGINS_PATH-unset}'"), "unset\n");
}

}  // namespace
}  // namespace weft::test
