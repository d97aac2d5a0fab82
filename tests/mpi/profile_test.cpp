// WEFT_PROFILE and MPI_T, as a user meets them.
#include <nlohmann/json.hpp>

#include "mpi/programs.hpp"
#include "trace/profile/formats.hpp"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

json entry_with(const json& list, const std::string& key, const json& value) {
  for (const json& entry : list) {
    if (entry.value(key, json{}) == value) return entry;
  }
  ADD_FAILURE() << "no " << key << " is " << value << " in " << list.dump(1);
  return json::object();
}

class JobProfile : public Programs {
 protected:
  void build(const std::string& abi = "") const {
    with_programs("weftcc " + abi + R"( $flags -g "$programs/delays.c" -o app)");
  }

  [[nodiscard]] json profile_of(const std::string& command) const {
    return json::parse(
        output_of("rm -f p.json; export WEFT_PROFILE=p.json\n" + command + "\ncat p.json"));
  }

  /// The place in that function of the line with this comment.
  [[nodiscard]] std::string place_of(const std::string& function, const std::string& mark) const {
    const int line =
        std::stoi(with_programs("grep -nF '/* " + mark + R"( */' "$programs/delays.c")"));
    return function + " (delays.c:" + std::to_string(line) + ")";
  }

  static json late_rank_at(const json& profile, const std::string& place) {
    return entry_with(profile["late_ranks"], "site", place)["rank"];
  }

  [[nodiscard]] json call_in_trace(int rank, const std::string& name) const {
    json events = json::parse(output_of("cat t.json"))["traceEvents"];
    json own;
    for (json& event : events) {
      if (event["pid"] == rank + 1) own.push_back(std::move(event));
    }
    return entry_with(own, "name", name)["args"];
  }
};

TEST_F(JobProfile, NamesAStragglerAndTheLineInEachAbi) {
  for (const std::string abi : {"", "-mpi-abi", "-open-mpi-abi"}) {
    build(abi);
    const std::string text = shell("weft run -n 3 --profile ./app straggler").err;
    EXPECT_THAT(text,
                ContainsRegex("others waited in\n +1 +[0-9.]+ m?s +MPI_Allreduce in straggler"));
    EXPECT_THAT(text, HasSubstr("MPI_Allreduce in " + place_of("straggler", "sum")));
    EXPECT_THAT(text, HasSubstr("What would help\n  - Give rank 1 less to do"));
  }
}

// In a tree or a ring, most ranks never wait for the straggler itself.
TEST_F(JobProfile, BlamesNoRankThatOnlyPassesTheDelayOn) {
  build();
  for (const std::string settings :
       {"WEFT_NODES=0,0,1,1,2,2", "WEFT_BANKS=0 WEFT_ALGORITHM=allreduce=ring"}) {
    const json profile = profile_of(settings + " weft run -n 6 ./app straggler");
    const std::string place = place_of("straggler", "sum");
    for (const json& late : profile["late_ranks"]) {
      EXPECT_TRUE(late["site"] != place || late["rank"] == 4) << settings << late;
    }
    EXPECT_EQ(late_rank_at(profile, place), 4) << settings;
    EXPECT_EQ(profile["missing_ranks"], 0);
    EXPECT_EQ(entry_with(profile["by_site"], "site", place)["bytes"], sizeof(double) * 4 * 6);
  }
}

TEST_F(JobProfile, NamesALateSenderAndALateReceiver) {
  build();
  const json profile = profile_of("WEFT_TRACE=t.json weft run -n 3 ./app messages");
  EXPECT_EQ(late_rank_at(profile, place_of("messages", "any")), 1);
  EXPECT_EQ(late_rank_at(profile, place_of("messages", "long send")), 2);
  EXPECT_EQ(entry_with(profile["by_call"], "call", "MPI_Waitany")["bytes"], 24);
  EXPECT_EQ(entry_with(profile["by_call"], "call", "MPI_Send")["calls"], 2);
  EXPECT_EQ(call_in_trace(1, "MPI_Send"),
            (json{{"peer", 0}, {"bytes", 24}, {"site", place_of("messages", "short send")}}));
  EXPECT_EQ(call_in_trace(2, "MPI_Recv"),
            (json{{"peer", 0}, {"bytes", 8 << 20}, {"site", place_of("messages", "receive")}}));
}

TEST_F(JobProfile, CountsEveryShortCallAndMissesNoLongWaitAmongThem) {
  build();
  const json profile = profile_of("weft run -n 2 ./app short_calls");
  const json loop = entry_with(profile["by_site"], "site", place_of("short_calls", "loop"));
  EXPECT_EQ(loop["calls"], 10000);
  EXPECT_EQ(loop["bytes"], 160000);
  EXPECT_GT(loop["waiting_seconds"], 0.1);
}

TEST_F(JobProfile, TellsHiddenWorkFromExposed) {
  build();
  EXPECT_GT(profile_of("weft run -n 2 ./app overlap")["nonblocking"]["hidden_seconds"], 0);
  const json without_engine = profile_of("WEFT_EXECUTOR=inline weft run -n 2 ./app overlap");
  EXPECT_EQ(without_engine["nonblocking"]["hidden_share"], 0);
}

TEST_F(JobProfile, CountsFileAccess) {
  build();
  const json profile = profile_of("weft run -n 2 ./app files");
  EXPECT_EQ(profile["counters"]["storage_written_bytes"], 16000);
  EXPECT_EQ(profile["counters"]["storage_read_bytes"], 160);
  EXPECT_EQ(entry_with(profile["by_call"], "call", "MPI_File_write_at_all")["bytes"], 16000);
  EXPECT_GT(profile["seconds"]["files"], 0);
}

TEST_F(JobProfile, ServesFortranWithAnyBindingsAndTheCxxApi) {
  write_file("late.f90", R"(program late
    use mpi
    integer :: rank, error
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    if (rank == 1) call execute_command_line("sleep 0.3")
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
    end)");
  for (const std::string wrapper : {"weftfort", "mpifort.mpich"}) {
    with_programs(wrapper + " $flags -g late.f90 -o app");
    EXPECT_EQ(late_rank_at(profile_of("weft run -n 2 ./app"), "main (late.f90:7)"), 1) << wrapper;
  }
  write_file("module.f90", R"(module with_a_name_that_is_long
    contains
    subroutine meet(error)
    use mpi
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error)
    end subroutine
    end module
    use with_a_name_that_is_long
    call MPI_Init(i)
    call meet(i)
    call MPI_Finalize(i)
    end)");
  with_programs("weftfort $flags -g -O0 module.f90 -o app");
  EXPECT_THAT(profile_of("weft run -n 2 ./app")["by_site"].dump(),
              HasSubstr("\"meet (module.f90:6)"));
  const json calls = profile_of("weft run -n 2 traced_program")["by_call"];
  EXPECT_EQ(entry_with(calls, "call", "weft::iallreduce")["bytes"], 2 << 20);
}

TEST_F(JobProfile, IsWrittenWithTheTraceWhenSigtermEndsTheJob) {
  build();
  for (const std::string launch : {"WEFT_NODES=0,1,1 weft run", "weft exec mpiexec.mpich"}) {
    SCOPED_TRACE(launch);
    const json profile =
        profile_of("rm -f out t.json; WEFT_TRACE=t.json " + launch + R"( -n 3 ./app hang >out &
        await grep -qs hanging out; kill $!; wait $! && echo 0 >status || echo $? >status)");
    if (launch.ends_with("run")) {
      EXPECT_EQ(output_of("cat status"), "143\n");
    }
    EXPECT_EQ(profile["ended_by"], "SIGTERM");
    EXPECT_EQ(profile["missing_ranks"], 0);
    EXPECT_EQ(late_rank_at(profile, place_of("hang", "barrier")), 1);
    EXPECT_EQ(call_in_trace(2, "MPI_Barrier")["site"], place_of("hang", "barrier"));
  }
}

TEST_F(JobProfile, IsWrittenWithTheTraceAfterADeadlockReport) {
  build();
  const json profile = profile_of("! WEFT_TRACE=t.json weft run -n 2 ./app deadlock 2>log");
  EXPECT_THAT(output_of("cat log"), HasSubstr("deadlock"));
  EXPECT_EQ(profile["ended_by"], "a deadlock");
  const json stuck = entry_with(profile["by_site"], "site", place_of("deadlock", "stuck"));
  EXPECT_EQ(stuck["calls"], 2);
  EXPECT_GT(stuck["waiting_seconds"], 0.5);
  EXPECT_EQ(call_in_trace(1, "MPI_Recv")["site"], place_of("deadlock", "stuck"));
}

TEST_F(JobProfile, IsWrittenAfterAMismatchAndAfterALoss) {
  build();
  EXPECT_EQ(profile_of("! weft run -n 2 ./app mismatch")["ended_by"],
            "collectives that do not match");
  EXPECT_EQ(profile_of("! weft run -n 3 --keep-going ./app loss")["missing_ranks"], 1);
}

TEST_F(JobProfile, HandlesSigtermOnlyWhenAskedAndWhereTheProgramDoesNot) {
  build();
  EXPECT_EQ(output_of(R"(./app handler; export WEFT_PROFILE=p; ./app handler; ./app own_handler)"),
            "default default\nother default\nown own\n");
}

TEST_F(JobProfile, ReplacesAnEarlierProfileAndNothingElse) {
  build();
  EXPECT_EQ(output_of(R"(
      for form in txt json html; do WEFT_PROFILE=p.$form ./app; mv p.$form p; WEFT_PROFILE=p ./app; done
      head -c 22 p)"),
            "Weft profile of 1 rank");
  write_file("results", "precious");
  for (const auto& [settings, words] :
       {std::pair{"WEFT_PROFILE=results", "it holds something other than a profile"},
        {"WEFT_PROFILE=missing/p", "WEFT_PROFILE is 'missing/p', which cannot be written"},
        {"WEFT_PROFILE=both WEFT_TRACE=./both", "WEFT_PROFILE and WEFT_TRACE both name"}}) {
    const Outcome outcome = shell(std::string{settings} + " ./app handler");
    EXPECT_NE(outcome.status, 0);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
  EXPECT_EQ(output_of("cat results"), "precious");
  expect_failure("WEFT_PROFILE=/dev/full weft run -n 2 ./app", 0, "No space left");
}

TEST_F(JobProfile, KeepsAProgramsNameAsText) {
  with_programs(R"(weftcc $flags -s "$programs/delays.c" -o $'<b>"&\e\xff'; export WEFT_PROFILE
      for WEFT_PROFILE in p.html p.json p.txt; do ./\<b*; done)");
  const std::string page = output_of("cat p.html");
  EXPECT_THAT(page, HasSubstr("&#60;b&#62;&#34;&#38;\\x1b"));
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
  EXPECT_THAT(output_of("cat p.txt"), HasSubstr("<b>\"&\\x1b"));
  EXPECT_THAT(json::parse(output_of("cat p.json"))["by_site"][0]["site"].get<std::string>(),
              testing::StartsWith("<b>\"&\x1b\uFFFD+0x"));
}

using Tools = Programs;

TEST_F(Tools, VariablesBehaveAsTheStandardSaysInEachAbi) {
  EXPECT_EQ(with_programs(R"(
      for abi in '' -mpi-abi -open-mpi-abi; do
        weftcc $abi $flags "$programs/tools.c" -o app
        weft run -n 2 ./app
        weft run -n 2 ./app write
        rm from_tool
      done
      cc $flags -I"$mpich_headers" "$programs/tools.c" -L"$build/lib" -lweft -Wl,-rpath,"$build/lib" -o app
      weft run -n 2 ./app)"),
            "");
}

namespace profile = impl::profile;
constexpr impl::Instant second = 1'000'000'000;

/// A rank that has run for ten seconds.
profile::Summary summary_of(int rank, int ranks, profile::Site site) {
  profile::Band band = profile::Summary::band_of(rank, ranks);
  band.ranks = site.ranks = 1;
  site.callers = {{rank, rank}};
  band.run = 10 * second;
  site.suspects.push_back({.rank = rank, .waited = site.late});
  return {.longest_run = band.run, .bands = {band}, .sites = {std::move(site)}};
}

TEST(ProfileSummary, StaysSmallAndKeepsTheStragglerOfALargeJob) {
  constexpr int ranks = 3000;
  constexpr int straggler = 1234;
  profile::Summary whole;
  for (int rank = 0; rank < ranks; ++rank) {
    const impl::Instant late = rank == straggler ? 0 : 5 * second + rank * 7919 % 1000;
    whole.merge(summary_of(rank, ranks,
                           {.call = "MPI_Barrier",
                            .is_collective = true,
                            .time = late,
                            .late = late,
                            .suspects = {{.rank = (rank + 1) % ranks, .awaited = late}}}));
  }
  EXPECT_LT(encode(whole).size(), 10'000U);
  const profile::Findings findings{whole, ranks, ""};
  ASSERT_EQ(findings.late_ranks.size(), 1U);
  EXPECT_EQ(findings.late_ranks[0].rank, straggler);
  EXPECT_EQ(findings.missing_ranks, 0);
}

TEST(ProfileSummary, NamesARankOfALargeJobThatNeverCame) {
  constexpr int ranks = 100;
  constexpr int absent = 41;
  profile::Summary whole;
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank == absent) continue;
    whole.merge(summary_of(rank, ranks,
                           {.call = "MPI_Barrier",
                            .time = second,
                            .late = second,
                            .suspects = {{.rank = absent, .awaited = second}}}));
  }
  EXPECT_EQ((profile::Findings{whole, ranks, ""}.late_ranks.at(0).rank), absent);
}

TEST(ProfileSummary, KeepsTheTotalsOfSitesThatItDrops) {
  profile::Summary whole;
  for (int line = 1; line <= 300; ++line) {
    whole.merge(summary_of(
        0, 1, {.call = "MPI_Send", .place = std::to_string(line), .calls = 1, .time = line}));
  }
  EXPECT_LE(whole.sites.size(), profile::Summary::most_sites + 1);
  EXPECT_EQ((profile::Findings{whole, 1, ""}.calls.at(0).calls), 300U);
}

TEST(ProfileAdvice, SuggestsTheSharedHeapOnlyWhereLongCopiesLackIt) {
  profile::Summary job = summary_of(0, 1, {.call = "MPI_Send", .calls = 9, .time = 6 * second});
  job.counters[impl::Total::long_transfer_time] = 6 * second;
  EXPECT_THAT((profile::Findings{job, 1, ""}.advice), Contains(HasSubstr("Nothing stands out")));
  job.lacks_shared_heap = true;
  EXPECT_THAT((profile::Findings{job, 1, ""}.advice), Contains(HasSubstr("--shared-heap")));
}

}  // namespace
}  // namespace weft::test
