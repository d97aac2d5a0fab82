#include "cli/tune/measurements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <functional>
#include <vector>

#include "base/running_time.hpp"
#include "base/settings.hpp"
#include "cli/failure.hpp"
#include "cli/progress.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/calls/messages.hpp"
#include "comm/construction.hpp"
#include "comm/job_state.hpp"
#include "plan/ir/placement.hpp"
#include "plan/select/cost_model.hpp"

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
constexpr std::chrono::seconds most_wasted{5};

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
  barrier(team);
  const auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat) work();
  const Microseconds taken = std::chrono::steady_clock::now() - start;
  const double waited = longest_foreign_wait(team, before);
  const double slowest = combine(team, OperatorKind::max, taken.count());
  if (waited > tolerated_wait * std::max(slowest, batch_microseconds / 10)) return {};
  return slowest;
}

/// The median time in microseconds of `work` on the slowest rank, over a few batches of repeats.
/// All ranks of `team` call this, and get the same answer. Batches in which other programs took a
/// rank's core do not count. If no others come, the first rank throws `Failure`, and must end the
/// job.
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
    if (wasted > most_wasted && team.rank() == 0) {
      throw Failure{1,
                    "this machine is too busy to measure: for {} s, other programs kept the ranks "
                    "from their cores. Nothing was written; tune when it is idle",
                    most_wasted.count()};
    }
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

constexpr std::size_t long_probe = 1 << 20;

/// To the three digits that a measurement deserves.
double rounded(double value) { return std::stod(fmt::format("{:.3g}", std::max(value, 0.0))); }

/// The first rank sends so many messages, and the second answers the last with an equal one.
double time_volley(Communicator& pair, std::size_t bytes, int messages) {
  std::vector<std::byte> buffer(bytes);
  const View data = View::of(buffer.data(), bytes);
  const Rank other{1 - pair.rank()};
  return time_together(pair, [&] {
    Status status;
    for (int message = 0; message <= messages; ++message) {
      const bool sends = (pair.rank() == 0) == (message < messages);
      sends ? send(pair, data, other, Tag{0}) : receive(pair, data, other, Tag{0}, status);
    }
  });
}

/// One way, a short message takes L + 2o, and each further one in a burst takes o.
void fit_link(Communicator& pair, LinkCosts& link, double LinkCosts::* per_byte) {
  constexpr int burst = 7;
  const double one_way = time_volley(pair, 8, 1) / 2;
  const double further = (time_volley(pair, 8, 1 + burst) - 2 * one_way) / burst;
  link.overhead = rounded(std::clamp(further, one_way / 20, one_way / 2));
  link.latency = rounded(one_way - 2 * link.overhead);
  link.*per_byte = rounded((time_volley(pair, long_probe, 1) / 2 - one_way) / long_probe);
}

/// A barrier of two is one signal and one wait, which keep the proportion of the defaults.
void fit_signals(Communicator& pair, Model& model) {
  const double time = time_together(pair, [&] { run_collective(pair, {Collective::barrier}); });
  const double scale = time / (model.signal_latency + model.wait_overhead);
  model.signal_latency = rounded(model.signal_latency * scale);
  model.wait_overhead = rounded(model.wait_overhead * scale);
}

double time_memory(Communicator& alone) {
  std::vector<double> values(2 * long_probe / sizeof(double), 1);
  const View both = View::of(values.data(), 2 * long_probe);
  const Reduction maximum{predefined(OperatorKind::max), predefined(Element::float64)};
  const View target = both.part(0, long_probe);
  return time_together(alone,
                       [&] { maximum.apply(target, target, both.part(long_probe, long_probe)); });
}

/// Rank 0 and `other` measure, while the rest wait.
void with_rank(Communicator& world, Rank other, const auto& measure) {
  const bool takes_part = world.rank() == 0 || world.rank() == other;
  const CommunicatorPtr team = split(world, takes_part ? std::optional{0} : std::nullopt, 0);
  if (team) measure(*team);
  run_collective(world, {Collective::barrier});
}

constexpr std::size_t size_ratio = 8;
constexpr std::size_t most_buffer_bytes = 128 << 20;
/// The model's favourite is beaten only by this much, so that noise does not write rules.
constexpr double winning_ratio = 0.9;
/// One that the model finds this much slower than its favourite does not start.
constexpr double hopeless_ratio = 6;

/// One call of sums of zeros, to be run by any algorithm.
class Timings {
 public:
  Timings(Communicator& team, const TeamInfo& team_info, Collective kind, std::size_t bytes)
      : team_{team},
        team_info_{team_info},
        call_{.kind = kind, .block_size = Bytes{bytes}, .element_size = Bytes{sizeof(double)}},
        key_{selection_key_of(call_, team_info)},
        input_(bytes * team_info.size),
        output_(bytes * team_info.size),
        operands_{.input = {View::of(input_.data(), bytes)},
                  .output = {View::of(output_.data(), bytes)},
                  .reduction = {predefined(OperatorKind::sum), predefined(Element::float64)}} {}

  Selection winner() {
    const std::vector<Candidate> field = candidates(key_);
    const Candidate& favourite = field.front();
    Selection best = favourite.selection;
    double best_time = time_of(best);
    for (const Selection& rival : rivals(field)) {
      if (time_of(rival) > winning_ratio * best_time) continue;
      // The machine may just have got quieter, so both run again.
      best_time = time_of(best);
      if (const double time = time_of(rival); time <= winning_ratio * best_time) {
        best = rival;
        best_time = time;
      }
    }
    return best;
  }

 private:
  [[nodiscard]] std::vector<Selection> rivals(const std::vector<Candidate>& field) const {
    std::vector<Selection> all;
    for (const Candidate& candidate : field) {
      const Traits& traits = candidate.selection.algorithm->traits;
      if (!candidate.why_unsupported.empty() || traits.is_only_on_request()) continue;
      for (const int radix : radices_to_try(traits, team_info_.size)) {
        if (&candidate == &field.front() && radix == candidate.selection.radix) continue;
        const Selection rival{candidate.selection.algorithm, candidate.selection.cut, radix};
        if (predict(key_, rival) <= hopeless_ratio * field.front().time.value_or(0)) {
          all.push_back(rival);
        }
      }
    }
    return all;
  }

  double time_of(const Selection& selection) {
    const Ref<const Schedule> schedule = make_schedule(call_, team_info_, selection);
    return time_together(team_, [&] { run_schedule(team_, *schedule, operands_); });
  }

  Communicator& team_;
  const TeamInfo& team_info_;
  Call call_;
  SelectionKey key_;
  std::vector<std::byte> input_;
  std::vector<std::byte> output_;
  Operands operands_;
};

/// A winner holds from about halfway to the size before, on a scale of ratios. Past the longest
/// that was measured, the model decides.
std::vector<Rule> rules_for(Communicator& team, const TeamInfo& team_info, Collective kind,
                            std::size_t most_bytes) {
  std::vector<Rule> rules;
  std::size_t least = 0;
  for (std::size_t size = sizeof(double); size <= most_bytes; size *= size_ratio) {
    const Progress progress{team_info.self == 0,
                            fmt::format("timing {} of {} bytes", name_of(kind), size)};
    const Selection won =
        Timings{team, team_info, kind, only_synchronizes(kind) ? 0 : size}.winner();
    if (rules.empty() || rules.back().algorithm != won.algorithm ||
        rules.back().radix != won.radix) {
      rules.push_back({.algorithm = won.algorithm, .radix = won.radix, .bytes = {.least = least}});
    }
    if (only_synchronizes(kind)) break;
    rules.back().bytes.most = 3 * size;
    least = 3 * size + 1;
  }
  return rules;
}

}  // namespace

std::string told_by_first(Communicator& team, std::string text) {
  std::size_t size = text.size();
  broadcast(team, View::of(&size, sizeof size), Rank{0});
  text.resize(size);
  broadcast(team, View::of(text.data(), size), Rank{0});
  return text;
}

Model calibrate(Communicator& world) {
  const Placement& placement = *team_info_of(world).placement;
  const bool is_all_network = settings().is_all_network();
  Model model;
  with_rank(world, Rank{0}, [&](Communicator& alone) {
    model.memory_per_byte = rounded(time_memory(alone) / long_probe);
  });
  if (placement.size_of(0) > 1 && !is_all_network) {
    with_rank(world, placement.rank_at(0, 1), [&](Communicator& pair) {
      fit_link(pair, model.node, &LinkCosts::processor_per_byte);
      if (team_info_of(pair).has_bank) fit_signals(pair, model);
    });
  }
  if (placement.nodes() > 1 || is_all_network) {
    with_rank(
        world, placement.nodes() > 1 ? placement.rank_at(1, 0) : Rank{1},
        [&](Communicator& pair) { fit_link(pair, model.network, &LinkCosts::wire_per_byte); });
  }
  return model;
}

std::vector<Rule> measure_algorithms(Communicator& team, Level level, const Policy& policy,
                                     std::size_t most_bytes) {
  TeamInfo team_info = team_info_of(team);
  team_info.policy = &policy;
  const auto ranks = static_cast<std::size_t>(team_info.size);
  const auto nodes = static_cast<std::size_t>(team_info.placement->nodes());
  std::vector<Rule> rules;
  for (const Collective kind : all_collectives()) {
    if (!has_common_size(kind)) continue;
    for (Rule rule :
         rules_for(team, team_info, kind, std::min(most_bytes, most_buffer_bytes / ranks))) {
      rule.level = level;
      rule.ranks = {ranks, ranks};
      if (level == Level::all) rule.nodes = {nodes, nodes};
      rules.push_back(rule);
    }
  }
  return rules;
}

}  // namespace weft::cli
