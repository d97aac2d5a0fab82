// A job that ends badly does end, and what its ranks printed is in the log.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Aborting = ShellTest;
using Printing = ShellTest;

const std::string weft_run = "weft run -n 2 ";
const std::string hydra = "mpiexec.hydra -launcher fork -localhost 127.0.0.1 -n 2 ";

TEST_F(Aborting, AThreadThatHoldsAStreamStopsNeitherTheAbortNorTheFlush) {
  for (const std::string& launcher : {weft_run, hydra}) {
    const Outcome outcome =
        shell("rm -f file; " + launcher +
              "last_words init 0:unfinished 0:file 0:hold-reader 0:hold-stdout 0:abort hang");
    EXPECT_EQ(outcome.status, 7);
    EXPECT_THAT(outcome.out, HasSubstr("unfinished"));
    EXPECT_EQ(output_of("cat file"), "file\n");
  }
}

TEST_F(Aborting, AFatalErrorEndsTheJobWhileAThreadReads) {
  const Outcome outcome = shell(weft_run + "last_words init hold-reader 1:error hang");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1: MPI_Send"));
}

TEST_F(Aborting, ARankThatHasNotJoinedYetEndsTheJob) {
  const std::string job = "timeout 60 " + hydra + "last_words init : -n 1 last_words ";
  EXPECT_EQ(shell(job + "abort").status, 7);
  EXPECT_EQ(shell(job + "error").status, 15);
}

TEST_F(Aborting, ASignalHandlerThatHasInterruptedMallocCanAbort) {
  if (!sanitizers.empty()) GTEST_SKIP() << "the program cannot replace a sanitizer's malloc";
  expect_failure(weft_run + "last_words init 1:abort-in-malloc hang", 7, "rank 1 aborted");
}

TEST_F(Aborting, AWriteThatNeverEndsIsGivenUp) {
  EXPECT_EQ(output_of("pids=\n" + weft_run +
                      "last_words init 1:jam 1:abort hang 2>log & pids+=\" $!\"\n" + hydra +
                      R"(last_words init 1:jam 1:abort hang >/dev/null & pids+=" $!"
      last_words jam abort & pids+=" $!"
      mkfifo full; exec 3<>full; dd if=/dev/zero of=full oflag=nonblock 2>/dev/null || true
      last_words init error 2>full & pids+=" $!"
      for pid in $pids; do wait $pid || echo $?; done; cat log)"),
            "7\n7\n7\n2\nweft: rank 1 aborted the job with code 7\n");
}

TEST_F(Printing, LinesFromBeforeACrashAreThere) {
  const std::string job = "last_words puts init printf cout barrier ";
  for (const char* const ending : {"1:crash hang", "1:abort hang"}) {
    EXPECT_THAT(sorted_lines(shell(weft_run + job + ending).out),
                ElementsAre("cout", "cout", "printf 0", "printf 1", "puts", "puts"));
  }
  EXPECT_EQ(shell(job + "crash").out, "puts\nprintf 0\ncout\n");
  EXPECT_EQ(shell("last_words puts crash").out, "puts\n");
  EXPECT_EQ(shell("last_words reopen puts init puts crash; cat reopened").out, "puts\nputs\n");
}

TEST_F(Printing, LinesAppearAsTheJobRuns) {
  for (const std::string& launcher : {weft_run, hydra}) {
    output_of("rm -f log; " + launcher +
              "last_words init printf hang >log & await lines 2 log; kill $!; wait");
  }
}

TEST_F(Printing, AProgramsOwnBufferingStaysAndIsFlushedByAnAbort) {
  for (const std::string steps : {"buffer init cout ", "unsync init cout "}) {
    EXPECT_EQ(shell("last_words " + steps + "crash").out, "");
    EXPECT_EQ(shell("last_words " + steps + "abort").out, "cout\n");
  }
  EXPECT_EQ(shell("last_words reopen buffer init puts crash; cat reopened").out, "");
}

TEST_F(Printing, ALibraryThatIsOpenedLateTakesOverAUsedStream) {
  write_file("late.c", R"(#include <dlfcn.h>
    #include <signal.h>
    #include <stdio.h>
    int main(int count, char** words) {
      puts("before");
      if (count > 2) fflush(stdout);
      if (dlopen(words[1], RTLD_NOW)) puts("after");
      raise(SIGKILL);
    })");
  EXPECT_EQ(shell("cc late.c -ldl " + sanitizer_flags() +
                  R"(; for flush in '' yes; do ./a.out "$build/lib/libweft.so" $flush; done)")
                .out,
            "before\nafter\nbefore\nafter\n");
}

TEST_F(Printing, FortranLinesReachAFile) {
  write_file("say.f90", R"(
    interface
      subroutine end_job(comm, code) bind(c, name='MPI_Abort')
        integer, value :: comm, code
      end
    end interface
    write (*, '(a)') 'said'
    if (command_argument_count() > 0) call end_job(0, 7)
    call kill(getpid(), 9)
    end)");
  output_of(R"(gfortran say.f90 -L"$build/lib" -Wl,-rpath,"$build/lib" -lweft )" +
            sanitizer_flags());
  EXPECT_EQ(shell("weft exec ./a.out").out, "said\n");
  EXPECT_EQ(shell("./a.out abort").out, "said\n");
}

class Python : public ShellTest {
  void SetUp() override {
    if (!sanitizers.empty()) GTEST_SKIP() << "Python cannot load a sanitized library";
    if (shell("python3 -c 'import ctypes'").status != 0) GTEST_SKIP() << "there is no Python";
  }
};

TEST_F(Python, AChildThatGetsItsCopyOfTheEnvironmentIsAJobOfItsOwn) {
  write_file("parent.py", R"(import ctypes, os, subprocess
mpi = ctypes.CDLL("libmpi.so.12")
mpi.MPI_Init(None, None)
subprocess.run(["rank_program", "who"], env=dict(os.environ), check=True)
mpi.MPI_Finalize())");
  EXPECT_EQ(output_of("TORCHELASTIC_RUN_ID=\"it's\" WORLD_SIZE=2 weft run -n 1 python3 parent.py"),
            "0 of 1, host 0, program 0\n");
}

TEST_F(Python, LinesFromBeforeACrashAreThere) {
  write_file("say.py", R"(import ctypes, os, sys
print("before")
for library in sys.argv[1:]: ctypes.CDLL(library)
print("after")
os.kill(os.getpid(), 9))");
  for (const std::string command :
       {"weft exec python3 say.py libmpi.so.12", "weft run -n 1 python3 say.py"}) {
    EXPECT_EQ(shell("unset PYTHONUNBUFFERED; " + command).out, "before\nafter\n") << command;
  }
}

}  // namespace
}  // namespace weft::test
