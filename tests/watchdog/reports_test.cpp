// What jobs say when they go wrong, on the transport and executor that the environment names.
#include <fmt/core.h>

#include "cli/jobs.hpp"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

using Reports = JobsTest;

const std::string site = " +from [^ ]+ \\(faults(\\+0x[0-9a-f]+|.cpp:[0-9]+)\\)";

std::string run(const std::string& scenario, const std::string& settings = "") {
  return fmt::format("env $JOB_SETTINGS {} weft run -n 4 faults {}", settings, scenario);
}

/// A row of a report: ranks, and the call that they made.
std::string row(const std::string& ranks, const std::string& call) {
  return fmt::format("  ranks? {} +{}{}", ranks, call, site);
}

ExpectedJob mismatch(const std::string& scenario, const std::string& where,
                     std::vector<std::string> rows) {
  rows.push_back(fmt::format("weft: collective {} does not match", where));
  return {run(scenario), false, rows, "it went on|deadlock"};
}

TEST_F(Reports, MismatchesSetTheOddRankAgainstTheMajority) {
  const std::string first = "1 on MPI_COMM_WORLD";
  const std::string sum = R"(MPI_Allreduce\(40 bytes, sum of int32\))";
  const auto bcast = [](int root) {
    return fmt::format(R"(MPI_Bcast\(40 bytes, root {}\))", root);
  };
  expect_jobs({
      mismatch("root", "41 on MPI_COMM_WORLD", {row("0-1,3", bcast(0)), row("2", bcast(3))}),
      mismatch("two_roots", first, {row("0-1,3", bcast(0)), row("2", bcast(2))}),
      mismatch("operator", first,
               {row("0,2-3", sum), row("1", R"(MPI_Allreduce\(40 bytes, max of int32\))")}),
      mismatch("size", first,
               {row("0-2", sum), row("3", R"(MPI_Allreduce\(36 bytes, sum of int32\))")}),
      mismatch("long_size", first, {row("3", R"(MPI_Allreduce\(4194300 bytes, sum of int32\))")}),
      mismatch("order", first, {row("0,2-3", bcast(0)), row("1", sum)}),
      mismatch("construction", first, {row("0-2", sum), row("3", "MPI_Comm_dup")}),
      mismatch("tested", first, {row("0", R"(MPI_Iallreduce\(4 bytes, min of int32\))")}),
      mismatch("persistent", first, {row("1", R"(MPI_Bcast_init\(4 bytes, root 2\))")}),
      mismatch("early_finalize", first, {row("0-1,3", sum), row("2", "MPI_Finalize")}),
      mismatch("early_finalize_elsewhere", R"(1 on rows\\x0aweft: \{\})",
               {row("2", "MPI_Finalize")}),
      mismatch("freed", "1 on the communicator of MPI_Comm_dup" + site, {row("3", bcast(3))}),
      mismatch("file", "[0-9]+ on the file mixed",
               {row("0,2-3", "MPI_File_write_all"), row("1", "MPI_File_read_all")}),
      mismatch("file_in_background", "[0-9]+ on the file behind",
               {row("0-1,3", "MPI_File_iwrite_at_all"), row("2", "MPI_File_sync")}),
      {run("forgotten"), false, {"weft: the ranks of a communicator did not call the same .*"}},
      {run("early_exit"), false, {"weft: rank 2 exited without calling MPI_Finalize .*"}},
  });
}

TEST_F(Reports, OneRankGetsTheErrorAndTheJobEndsWhateverItDoes) {
  expect_jobs({
      {run("handled"),
       false,
       {"weft: collective 1 .*",
        "rank ., not same: .*MPI_Allreduce: collective 1 on MPI_COMM_WORLD does not match; "
        ".*max.*"}},
      {run("beside_stuck_write"), false, {"the file has 1 bytes"}},
      {run("cxx_mismatch"),
       false,
       {"weft: collective 1 on the world does not match",
        row("1", R"(weft::bcast\(40 bytes, root 2\))"), "caught: .*does not match.*"}},
      {run("cxx_deadlock"), false, {"weft: deadlock: .*", "caught: weft::receive .*deadlock.*"}},
  });
}

TEST_F(Reports, AHarmlessMismatchCanBeLetThrough) {
  expect_jobs({
      {run("harmless"), false, {"weft: collective 1 .*"}, "it went on"},
      {run("harmless", "WEFT_CHECKS=warn"),
       true,
       {"it went on", "weft: collective 1 .* does not match; the job goes on, .*"}},
      {run("harmless", "WEFT_CHECKS=off"), true, {"it went on"}, "weft"},
  });
}

ExpectedJob deadlock(const std::string& scenario, const std::string& ranks,
                     std::vector<std::string> rows) {
  rows.push_back(fmt::format("weft: deadlock: ranks {} can never go on", ranks));
  return {run(scenario), false, rows};
}

std::string waits(const std::string& ranks, const std::string& call, const std::string& what) {
  return row(ranks, "waiting in " + call) + " for " + what;
}

TEST_F(Reports, DeadlocksSayWhoWaitsForWhom) {
  const auto message = [](const char* from) {
    return fmt::format("a message from {} with tag 5 on MPI_COMM_WORLD", from);
  };
  expect_jobs({
      deadlock(
          "ring", "0-3",
          {waits("0", "MPI_Recv", message("rank 1")), waits("3", "MPI_Recv", message("rank 0"))}),
      deadlock("pair", "0-1", {row("2-3", "outside Weft, after MPI_Comm_rank")}),
      deadlock("sends", "0-3",
               {waits("0", "MPI_Send", "rank 1 to receive 2097152 bytes with tag 5 on .*")}),
      deadlock("wrong_tag", "0-3",
               {waits("3", "MPI_Recv", message("rank 0")),
                "  rank 0 is process [0-9]+ on .*; its last calls: .*MPI_Send, MPI_Finalize"}),
      deadlock("file_left_out", "0-3",
               {waits("0-2", "MPI_Wait", "a read or write on the file left"),
                "  rank 3 has not arrived at collective [0-9]+ on the file left, "
                "MPI_File_iwrite_at_all"}),
      deadlock("anyone", "0-3", {waits("1", "MPI_Recv", message("any rank"))}),
      deadlock("crossed", "0-3",
               {"  rank 3 has not arrived at collective 1 on first, MPI_Barrier",
                "  ranks 0-2 have not arrived at collective 1 on second, MPI_Barrier"}),
  });
}

TEST_F(Reports, CorrectProgramsAreNotAccused) {
  expect_jobs({{run("equal_signatures"), true, {}, "."},
               {run("computing_beside_write"), true, {}, "."},
               {run("slow_storage"), true, {}, "."},
               {run("rescued_by_thread"), true, {}, "."},
               {run("rescued_by_callback"), true, {}, "."}});
}

TEST_F(Reports, AStallNamesThoseWhoHaveNotArrived) {
  const std::string late = R"(  rank 2 has not arrived at collective 1 on .*, MPI_Allreduce\(.*)";
  expect_jobs({
      {"mkdir stall; cd stall; " + run("late", "WEFT_STALL=1") +
           " 2>err & await grep -q 'last calls' err; touch go; wait $! && sed '/last calls/q' err",
       true,
       {"weft: stall: a rank has waited for . s; the job goes on", late,
        row("2", "outside Weft, after MPI_Recv"),
        waits("3", "MPI_Allreduce", "rank . to (send|signal), in step [0-9]+ of [0-9]+ on .*"),
        "  rank 2 is process [0-9]+ on .*; its last calls: .*MPI_Send, MPI_Recv"}},
      {run("late", "WEFT_TIMEOUT=2"), false, {"weft: timeout: .*, and WEFT_TIMEOUT is 2", late}},
      {run("spinning", "WEFT_TIMEOUT=2"),
       false,
       {"weft: timeout: .*", row("0-3", "testing in vain, last in MPI_Test")}},
      {run("first_stopped", "WEFT_TIMEOUT=2"),
       false,
       {"weft: timeout: .*", waits("1", "MPI_Barrier", ".*"), "  no answer from rank 0, .*"}},
      {"env $JOB_SETTINGS WEFT_TIMEOUT=2 weft run -n 4 --keep-going faults "
       "first_stopped_and_second_lost",
       false,
       {"weft: timeout: .*", waits("2", "MPI_Recv", ".*"), "  no answer from rank 0, .*"}},
      {run("stopped", "WEFT_TIMEOUT=2"), false, {"  no answer from rank 3: stopped, .*"}},
  });
}

TEST_F(Reports, StatusShowsARunningJobAndItsStraggler) {
  const std::string status = output_of(run("late") + R"( >pid &
    await test -s pid
    await eval 'job=$(ls -l /proc/$(<pid)/fd | grep -oP "socket:\[\K\d+" |
      grep -wf - /proc/net/unix | grep -oPm1 "@weft/\K\w+")'
    await eval 'weft status --job $job --calls >status; grep -q straggler status'
    touch go; wait $!; cat status)");
  EXPECT_THAT(status,
              AllOf(ContainsRegex("job [0-9a-f]{8}: faults, 4 ranks\n"),
                    ContainsRegex(" 2 +[0-9]+ +4 B +[0-9.]+ s .* outside Weft, after MPI_Recv"),
                    ContainsRegex(" 3 +[0-9]+ +44 B +[0-9.]+ s .* waiting in MPI_Allreduce"),
                    HasSubstr("MPI_Send, MPI_Recv, MPI_Allreduce\n"),
                    HasSubstr("rank 2 has not arrived at collective 1"),
                    HasSubstr("rank 2 may be the straggler")));
  expect_failure("weft status --job nothing", 1, "no job of yours by the name of nothing");
}

}  // namespace
}  // namespace weft::test
