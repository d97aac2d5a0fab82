// `weft plan`: what a call would run, and why.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <string_view>
#include <tuple>

#include "cli/call_options.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "plan/select/job_policy.hpp"
#include "plan/simulate/simulator.hpp"
#include "plan/verify/describe.hpp"

namespace weft::cli {
namespace {

/// What gives, from which rank, to which, and with what index.
using Handover = std::tuple<impl::Action, int, int, int>;

struct Handovers {
  std::map<Handover, std::string> givers;
  std::multimap<Handover, std::string> takers;

  void add(const impl::Step& step, int rank, const std::string& vertex) {
    using enum impl::Action;
    const auto from_peer = [&](impl::Action giver, int to) {
      takers.emplace(Handover{giver, step.peer, to, step.index}, vertex);
    };
    if (step.action == recv) {
      from_peer(send, rank);
    } else if (step.action == remote_wait) {
      from_peer(remote_signal, rank);
    } else if (step.action == wait) {
      from_peer(signal, no_rank);
    } else {
      givers.emplace(Handover{step.action, rank, step.peer, step.index}, vertex);
    }
  }
};

/// Prints the first fragment of these ranks in Graphviz's language: a box for each rank, with solid
/// edges for dependencies, and dashed ones for the messages and signals between the boxes.
void draw_plans(const impl::SimulatedJob& call, std::span<const int> ranks,
                std::string_view title) {
  const impl::Selection chosen = select(call.key());
  fmt::print("digraph plan {{\n  label=\"{}: {}\";\n  labelloc=t;\n  node [shape=box];\n", title,
             spell(chosen));
  Handovers handovers;
  for (const int rank : ranks) {
    const auto schedule = call.schedule_of(rank, chosen);
    const impl::Plan& plan = schedule->plan_of(0);
    const auto vertex = [&](impl::StepIndex step) { return fmt::format("r{}_{}", rank, step); };
    fmt::print("  subgraph cluster_{0} {{\n    label=\"rank {0}, node {1}\";\n", rank,
               call.placement().node_of(rank));
    for (impl::StepIndex step = 0; step < plan.steps.size(); ++step) {
      fmt::print("    {} [label=\"{}\"];\n", vertex(step), describe(plan.steps[step]));
      for (const impl::StepIndex later : plan.dependents(step)) {
        fmt::print("    {} -> {};\n", vertex(step), vertex(later));
      }
      handovers.add(plan.steps[step], rank, vertex(step));
    }
    fmt::print("  }}\n");
  }
  for (const auto& [handover, taker] : handovers.takers) {
    if (const auto giver = handovers.givers.find(handover); giver != handovers.givers.end()) {
      fmt::print("  {} -> {} [style=dashed];\n", giver->second, taker);
    }
  }
  fmt::print("}}\n");
}

constexpr int most_planned_ranks = 1 << 20;
/// Of a larger job, only rank 0 is shown unless another is asked for.
constexpr int all_shown_up_to = 16;
/// A longer plan is summed up, unless its rank is asked for.
constexpr std::size_t steps_listed_up_to = 1000;
/// Past this, a plan with steps for each rank is not built. It could take gigabytes.
constexpr int linear_plans_built_up_to = 1 << 16;

std::string reason_for(const impl::Decision& decision) {
  if (decision.rule != nullptr) return fmt::format("{} says so", describe(*decision.rule));
  if (candidates(decision.key).size() == 1) return "there is no other";
  return "the cost model ranks it first";
}

void print_candidates(const impl::SelectionKey& key) {
  fmt::print("\n  {:30}{:>18}\n", "algorithm", "cost model");
  for (const impl::Candidate& each : candidates(key)) {
    const std::string_view note =
        each.why_unsupported.empty() ? each.penalty : each.why_unsupported;
    fmt::print("  {:30}{:>18}{}{}\n",
               each.why_unsupported.empty() ? spell(each.selection)
                                            : std::string{each.selection.algorithm->name},
               each.time ? as_time(*each.time) : "-", note.empty() ? "" : "  ", note);
  }
}

void print_choice(const impl::Decision& decision) {
  fmt::print("Chosen: {}={}, because {}.\n", name_of(decision.key.kind), spell(decision.selection),
             reason_for(decision));
  if (decision.refused != nullptr) fmt::print("{}.\n", describe_refusal(decision));
  print_candidates(decision.key);
}

void print_fragments(const impl::Schedule& schedule) {
  if (schedule.may_be_mapped) {
    fmt::print("\nIf all ranks' buffers are in the pool, a mapped plan runs in its place.\n");
  }
  if (schedule.fragments > 1) {
    fmt::print("\nIt runs in {} fragments of up to {}. These are the steps of the first.\n",
               schedule.fragments, as_size(schedule.fragment_size));
  }
}

void print_summary(const impl::Plan& plan, int rank) {
  const auto count = [&](impl::Action action) {
    return std::ranges::count(plan.steps, action, &impl::Step::action);
  };
  using enum impl::Action;
  fmt::print("  {} steps: {} send, {} receive, {} copy and {} reduce. Scratch: {}.\n",
             plan.steps.size(), count(send), count(recv), count(copy), count(reduce),
             as_size(plan.scratch_size));
  fmt::print("  --rank {} lists them.\n", rank);
}

void print_steps(const impl::Plan& plan) {
  std::vector<std::vector<impl::StepIndex>> earlier(plan.steps.size());
  for (impl::StepIndex step = 0; step < plan.steps.size(); ++step) {
    for (const impl::StepIndex later : plan.dependents(step)) earlier[later].push_back(step);
    fmt::print("{:5}  {}{}{}\n", step, describe(plan.steps[step]),
               earlier[step].empty() ? "" : ", after ", fmt::join(earlier[step], " "));
  }
}

void print_chain(const impl::Chain& chain) {
  for (std::size_t index = 0; index < chain.operations.size(); ++index) {
    fmt::print("{:5}  {}\n", index, describe(chain.operations[index]));
  }
  fmt::print("  It ends {}. Queue slots: {}. Counters: {}.\n", describe(chain.end), chain.slots(),
             chain.totals.size());
}

void print_rank(const impl::SimulatedJob& call, int rank, bool is_asked_for) {
  impl::SelectionTrace trace;
  const auto schedule = call.schedule_of(rank, trace);
  fmt::print("\nRank {}, on node {}:\n", rank, call.placement().node_of(rank));
  for (const impl::Decision& stage : std::span{trace}.subspan(1)) {
    const impl::SelectionKey& key = stage.key;
    fmt::print("  stage {}@{}={} on {} ranks, because {}\n", name_of(key.kind), name_of(key.level),
               spell(stage.selection), key.ranks, reason_for(stage));
    if (stage.refused != nullptr) fmt::print("    {}\n", describe_refusal(stage));
  }
  if (!is_asked_for && schedule->plan_of(0).steps.size() > steps_listed_up_to) {
    return print_summary(schedule->plan_of(0), rank);
  }
  schedule->has_chain() ? print_chain(schedule->chain_of(0)) : print_steps(schedule->plan_of(0));
}

impl::Offload offload_for(std::string_view executor, std::string_view atomics) {
  using enum impl::Atomics;
  const bool is_set = impl::settings().executor == impl::Settings::Executor::triggered;
  if (executor == "auto" ? !is_set : executor != "triggered") return {};
  if (atomics == "none") return {.is_on = true};
  return {.is_on = true, .atomics = atomics == "in-order" ? in_order : in_any_order};
}

std::vector<int> ranks_to_show(const std::string& asked, int ranks) {
  if (asked != "auto") return {parse_rank("--rank", asked, ranks)};
  std::vector<int> shown(ranks <= all_shown_up_to ? ranks : 1);
  std::iota(shown.begin(), shown.end(), 0);
  return shown;
}

/// Empty if the call's plans can be built.
std::string why_not_built(const impl::SelectionKey& key) {
  const int extent = linear_extent(key, select(key));
  if (extent <= linear_plans_built_up_to) return {};
  return fmt::format("a rank has steps for each of {} ranks, and steps are shown for up to {}",
                     extent, linear_plans_built_up_to);
}

void print_plans(const impl::SimulatedJob& call, std::span<const int> ranks, bool are_asked_for) {
  if (const std::string reason = why_not_built(call.key()); !reason.empty()) {
    print_choice(decide(call.key()));
    fmt::print("\nThis is only a summary: {}.\n", reason);
    return;
  }
  impl::SelectionTrace trace;
  const auto schedule = call.schedule_of(ranks.front(), trace);
  if (schedule->fragments == 0) return fmt::print("No rank has anything to do.\n");
  print_choice(trace.front());
  print_fragments(*schedule);
  for (const int rank : ranks) print_rank(call, rank, are_asked_for);
}

}  // namespace

int plan(Options& options) {
  const CallOptions given{options, most_planned_ranks};
  std::string rank = "auto";
  options.text("--rank", rank, "RANK", "Whose steps to show; auto is all of up to 16, or else 0");
  std::string format = "text";
  options.choice("--format", format, {"text", "dot"}, "With dot, a graph for Graphviz");
  std::string executor = "auto";
  options.choice("--executor", executor, {"auto", "inline", "threads", "triggered"},
                 "With triggered, shows the operations that a network card gets");
  std::string atomics = "any-order";
  options.choice("--atomics", atomics, {"any-order", "in-order", "none"},
                 "How that card reduces: as it does integers, as floating point, or not at all");
  options.parse();
  const impl::Offload offload = offload_for(executor, atomics);
  if (offload.is_on && format == "dot") {
    throw Failure{Failure::bad_usage, "--format dot draws plans, and --executor triggered is text"};
  }
  const impl::SimulatedJob call = given.job(offload);
  const std::vector<int> shown = ranks_to_show(rank, call.key().ranks);

  if (format == "dot") {
    if (const std::string reason = why_not_built(call.key()); !reason.empty()) {
      throw Failure{Failure::bad_usage, "this plan is too long to draw: {}", reason};
    }
    draw_plans(call, shown, given.title(call));
    return 0;
  }
  fmt::print("{}\n", given.title(call));
  if (offload.is_on && !call.key().is_triggered) {
    fmt::print("No card runs this call, so it goes to the engine threads.\n");
  }
  print_plans(call, shown, rank != "auto");
  return 0;
}

}  // namespace weft::cli
