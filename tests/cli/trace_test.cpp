// WEFT_TRACE, as a user meets it.
#include <nlohmann/json.hpp>

#include "cli/shell.hpp"
#include "trace/trace_file.hpp"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

struct Bar {
  int rank;
  std::string thread;
  std::string category;
  std::string name;
  double begin;
  double end;
  json arguments;
};

std::vector<Bar> bars_in(const json& trace) {
  std::vector<Bar> bars;
  std::map<int, std::string> threads;
  std::map<std::pair<int, std::string>, std::size_t> open;
  for (const json& event : trace["traceEvents"]) {
    const int rank = event["pid"].get<int>() - 1;
    const std::string phase = event["ph"];
    std::string& thread = threads[event.value("tid", 0)];
    if (event["name"] == "thread_name") {
      EXPECT_EQ(thread, "") << "two threads have one number";
      thread = event["args"]["name"];
    }
    if (phase == "M") continue;
    const double time = event["ts"];
    if (phase == "e") {
      bars[open.at({rank, event["id2"]["local"]})].end = time;
      open.erase({rank, event["id2"]["local"]});
      continue;
    }
    if (phase == "b") open[{rank, event["id2"]["local"]}] = bars.size();
    bars.push_back({rank, thread, event["cat"], event["name"], time, time + event.value("dur", 0.0),
                    event["args"]});
  }
  EXPECT_THAT(open, testing::IsEmpty());
  return bars;
}

std::vector<Bar> named(std::vector<Bar> bars, int rank, const std::string& category,
                       const std::string& name = "") {
  std::erase_if(bars, [&](const Bar& bar) {
    return bar.rank != rank || bar.category != category || (!name.empty() && bar.name != name);
  });
  return bars;
}

class JobTrace : public ShellTest {
 protected:
  [[nodiscard]] json trace_of(const std::string& command) const {
    return json::parse(
        output_of("export WEFT_TRACE='a \"trace\".json'\n" + command + " && cat \"$WEFT_TRACE\""));
  }
};

TEST_F(JobTrace, ShowsCallsFragmentsAndStepsByRankAndThread) {
  for (const std::string settings : {"", "WEFT_NODES=0,1,1", "WEFT_EXECUTOR=threads"}) {
    SCOPED_TRACE(settings);
    const json trace = trace_of(settings + " weft run -n 3 traced_program");
    EXPECT_EQ(trace["otherData"], (json{{"ranks", 3}, {"dropped_events", 0}}));
    const std::vector<Bar> bars = bars_in(trace);
    for (int rank = 0; rank < 3; ++rank) {
      EXPECT_EQ(named(bars, rank, "call", "MPI_Barrier").at(0).thread, "helper");
      EXPECT_EQ(named(bars, rank, "call", "weft::iallreduce").at(0).thread, "traced_program");
      const Bar callback = named(bars, rank, "engine", "callback").at(0);
      EXPECT_EQ(callback.thread, "weft-engine-0");
      EXPECT_FALSE(named(bars, rank, "in flight").empty());
      const std::vector<Bar> fragments = named(bars, rank, "fragment");
      const std::vector<Bar> steps = named(bars, rank, "step");
      EXPECT_GT(std::ranges::count(steps, "weft-engine-0", &Bar::thread), 0);
      for (const Bar& step : steps) {
        EXPECT_TRUE(std::ranges::any_of(fragments, [&](const Bar& fragment) {
          return fragment.arguments["fragment"] == step.arguments["fragment"] &&
                 fragment.begin <= step.begin && step.begin <= fragment.end;
        }));
      }
      // An event that nobody ends would last until the job does.
      const double finalized = named(bars, rank, "call", "MPI_Finalize").at(0).begin;
      for (const Bar& bar : bars) {
        if (bar.rank != rank || bar.begin > callback.begin || bar.category == "engine") continue;
        EXPECT_LE(bar.end, finalized) << bar.name;
      }
    }
  }
}

TEST_F(JobTrace, CountsEveryStepOfAKnownPlan) {
  std::vector<Bar> bars = bars_in(trace_of(
      "WEFT_ALGORITHM=allreduce=ring WEFT_FRAGMENT_SIZE=256K weft run -n 2 traced_program"));
  for (int rank = 0; rank < 2; ++rank) {
    // Finalizing has a sum of its own.
    const double end = named(bars, rank, "call", "MPI_Finalize").at(0).begin;
    std::erase_if(bars, [&](const Bar& bar) { return bar.rank == rank && bar.begin >= end; });
    EXPECT_EQ(named(bars, rank, "fragment", "ring").size(), 4U);
    EXPECT_EQ(named(bars, rank, "step", "reduce").size(), 4U);
    const std::vector<Bar> sends = named(bars, rank, "in flight", "send");
    ASSERT_EQ(sends.size(), 8U);
    EXPECT_EQ(sends[0].arguments,
              (json{{"fragment", 0}, {"peer", 1 - rank}, {"bytes", 128 << 10}}));
  }
}

TEST_F(JobTrace, ShowsAFileWriteOnItsOwnThread) {
  const std::vector<Bar> bars =
      bars_in(trace_of("weft run -n 2 $build/examples/checkpoint plate 50 >&2"));
  const std::vector<Bar> calls = named(bars, 0, "call", "weft::File::iwrite_all");
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(std::ranges::count(calls, "weft-io", &Bar::thread), 1);
  const Bar write = named(bars, 0, "step", "file write").back();
  EXPECT_EQ(write.thread, "weft-io");
  EXPECT_EQ(write.arguments["bytes"], sizeof(double) * 96 * 120);
}

TEST_F(JobTrace, FoldsALoopOfPolls) {
  const std::vector<Bar> polls =
      named(bars_in(trace_of("traced_program")), 0, "call", "MPI_Iprobe");
  int calls = 0;
  for (const Bar& poll : polls) calls += poll.arguments.value("calls", 1);
  EXPECT_EQ(calls, 1000);
  EXPECT_LT(polls.size(), 500U);
}

TEST_F(JobTrace, NeedsNeitherOneClockNorOneFileSystem) {
  if (shell("unshare --map-root-user --time --fork true").status != 0) {
    GTEST_SKIP() << "this system has no time namespaces for us";
  }
  write_file("rank.sh", R"(
    [[ $PMI_RANK == 0 ]] && exec traced_program
    WEFT_TRACE=/nowhere/trace.json exec unshare --time --monotonic 86400 --fork traced_program)");
  const std::vector<Bar> bars =
      bars_in(trace_of("WEFT_NODES=0,1 unshare --map-root-user weft run -n 2 bash rank.sh"));
  // Both were in the barrier at some moment. The clocks are a day apart, so a second is strict.
  const Bar first = named(bars, 0, "call", "MPI_Barrier").at(0);
  const Bar second = named(bars, 1, "call", "MPI_Barrier").at(0);
  EXPECT_LT(first.begin, second.end + 1e6);
  EXPECT_LT(second.begin, first.end + 1e6);
}

TEST(JobClock, CorrectsForOriginAndRate) {
  const impl::JobClock clock{{.local = 5000, .job = 100}, {.local = 6000, .job = 1350}};
  EXPECT_EQ(clock.at(5000), 100);
  EXPECT_EQ(clock.at(5400), 600);
  EXPECT_EQ(clock.at(6000), 1350);
}

TEST_F(JobTrace, SaysHowManyEventsItDropped) {
  const json trace = trace_of("WEFT_TRACE_EVENTS=7 weft run -n 2 traced_program 2>log");
  const std::vector<Bar> bars = bars_in(trace);
  EXPECT_EQ(bars.size(), 2 * (7 + 1U));
  const int dropped = named(bars, 0, "dropped").at(0).arguments["events"].get<int>() +
                      named(bars, 1, "dropped").at(0).arguments["events"].get<int>();
  EXPECT_GT(dropped, 2000);
  EXPECT_EQ(trace["otherData"]["dropped_events"], dropped);
  EXPECT_THAT(output_of("cat log"), HasSubstr("lacks " + std::to_string(dropped) + " events"));
}

TEST_F(JobTrace, KeepsAThreadsNameAsText) {
  const std::vector<Bar> bars = bars_in(trace_of(R"(traced_program $'"},{\\\n%s{}\xff')"));
  EXPECT_EQ(named(bars, 0, "call", "MPI_Barrier").at(0).thread, "\"},{\\\n%s{}\uFFFD");
}

TEST_F(JobTrace, ReplacesAnEarlierTraceAndNothingElse) {
  EXPECT_EQ(trace_of("weft run -n 2 traced_program && traced_program")["otherData"]["ranks"], 1);
  write_file("results", "precious");
  EXPECT_THAT(shell("WEFT_TRACE=results traced_program").err, HasSubstr("other than a trace"));
  EXPECT_EQ(output_of("cat results"), "precious");
}

TEST_F(JobTrace, RefusesAtStartUpWhatItCouldNotWrite) {
  for (const std::string path : {"missing/trace.json", "."}) {
    const Outcome outcome = shell("WEFT_TRACE=" + path + " weft run -n 2 weft bench");
    EXPECT_NE(outcome.status, 0);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("WEFT_TRACE is '" + path + "', which cannot be written"));
  }
  EXPECT_THAT(shell("mpiexec.mpich -n 1 env WEFT_TRACE=t weft bench : -n 1 weft bench").err,
              HasSubstr("WEFT_TRACE is set on rank 0 but unset on rank 1"));
}

TEST_F(JobTrace, AFullDiskCostsTheTraceButNotTheJob) {
  expect_failure("WEFT_TRACE=/dev/full weft run -n 2 traced_program", 0, "No space left");
}

}  // namespace
}  // namespace weft::test
