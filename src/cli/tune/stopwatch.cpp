#include "cli/tune/stopwatch.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <vector>

#include "base/running_time.hpp"
#include "cli/failure.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/job_state.hpp"

namespace weft::cli {
namespace {

using namespace impl;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr double batch_microseconds = 1500;
constexpr int most_repeats = 1000;
constexpr std::size_t batches = 5;
/// A batch is void if other programs kept a rank from its core for more than this part of it.
constexpr double tolerated_wait = 0.25;
/// One timing may spend this long on void batches.
constexpr std::chrono::seconds wait_policy{5};

/// What the scheduler has given this rank so far, in microseconds.
struct CpuUse {
  static CpuUse now() {
    const auto read = [](clockid_t clock) {
      timespec time{};
      ::clock_gettime(clock, &time);
      return Microseconds{std::chrono::seconds{time.tv_sec} +
                          std::chrono::nanoseconds{time.tv_nsec}}
          .count();
    };
    double running_ns = 0;
    double waiting_ns = 0;
    std::ifstream{"/proc/thread-self/schedstat"} >> running_ns >> waiting_ns;
    return {read(CLOCK_THREAD_CPUTIME_ID), read(CLOCK_PROCESS_CPUTIME_ID), waiting_ns / 1000};
  }

  double thread;
  double process;
  /// In which the thread was ready to run, and another had its core.
  double waiting;
};

double combine(Communicator& team, OperatorKind op, double value) {
  run_collective(team, {.kind = Collective::allreduce,
                        .in_place = true,
                        .operands = {.output = {View::of(&value, sizeof value)},
                                     .reduction = {predefined(op), predefined(Element::float64)}}});
  return value;
}

/// The longest that a rank has waited for a core since `before`, beyond what the job's own threads
/// explain. Ranks that outnumber their cores wait for each other, and that belongs in the timing.
double longest_foreign_wait(Communicator& team, const CpuUse& before) {
  const CpuUse after = CpuUse::now();
  const double own_use = after.process - before.process;
  const double team_use = combine(team, OperatorKind::sum, own_use);
  const double rivals_use =
      (job_state().contexts.wait_policy().oversubscribed ? team_use : own_use) -
      (after.thread - before.thread);
  return combine(team, OperatorKind::max, after.waiting - before.waiting - rivals_use);
}

/// Of all repeats, on the slowest rank. Nothing if the batch is void.
std::optional<double> time_batch(Communicator& team, const std::function<void()>& work,
                                 int repeats) {
  const CpuUse before = CpuUse::now();
  run_collective(team, {.kind = Collective::barrier});
  const auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat) work();
  const Microseconds taken = std::chrono::steady_clock::now() - start;
  const double waited = longest_foreign_wait(team, before);
  const double slowest = combine(team, OperatorKind::max, taken.count());
  if (waited > tolerated_wait * std::max(slowest, batch_microseconds / 10)) return {};
  return slowest;
}

}  // namespace

double time_together(Communicator& team, const std::function<void()>& work) {
  work();  // makes connections and touches memory
  std::vector<double> times;
  RunningTime running;
  RunningTime::Clock::duration wasted{};
  for (int repeats = 1; times.size() < batches;) {
    const auto began = running.elapsed();
    if (const std::optional<double> taken = time_batch(team, work, repeats)) {
      // A short batch mostly times its ranks' waking, and only tells how many repeats to take.
      const double each = *taken / repeats;
      if (*taken >= batch_microseconds / 2 || repeats == most_repeats) times.push_back(each);
      repeats = static_cast<int>(std::clamp<double>(batch_microseconds / each, 1, most_repeats));
      continue;
    }
    wasted += running.elapsed() - began;
    if (wasted > wait_policy && team.rank() == 0) {
      throw Failure{1,
                    "this machine is too busy to measure: for {} s, other programs kept the ranks "
                    "from their cores. Nothing was written; tune when it is idle",
                    wait_policy.count()};
    }
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::string told_by_first(Communicator& team, std::string text) {
  std::size_t size = text.size();
  broadcast(team, View::of(&size, sizeof size), Rank{0});
  text.resize(size);
  broadcast(team, View::of(text.data(), size), Rank{0});
  return text;
}

}  // namespace weft::cli
