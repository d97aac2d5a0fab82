#include "cli/plan_drawing.hpp"

#include <map>
#include <tuple>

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

}  // namespace

void draw_plans(const impl::SimulatedJob& call, std::span<const int> ranks,
                std::string_view title) {
  const impl::Selection chosen = select(call.key());
  fmt::print("digraph plan {{\n  label=\"{}: {}\";\n  labelloc=t;\n  node [shape=box];\n", title,
             spell(call.key().kind, chosen));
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

}  // namespace weft::cli
