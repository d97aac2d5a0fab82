#include "plan/verify/trace.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "plan/verify/describe.hpp"

namespace weft::impl {
namespace {

using enum Flaw::Kind;

bool is_message(const Step& step) {
  return step.action == Action::send || step.action == Action::recv;
}

bool is_wait(const Step& step) {
  return step.action == Action::wait || step.action == Action::remote_wait;
}

// Whether the step pairs with exactly one step of its peer.
bool is_paired(const Step& step) {
  return is_message(step) || step.action == Action::remote_signal ||
         step.action == Action::remote_wait;
}

Action opposite_of(Action action) {
  if (action == Action::remote_signal) return Action::remote_wait;
  if (action == Action::remote_wait) return Action::remote_signal;
  return action == Action::send ? Action::recv : Action::send;
}

}  // namespace

Trace::Trace(std::span<const Plan* const> plans) {
  for (int rank = 0; rank < std::ssize(plans); ++rank) add_plan(rank, *plans[rank]);
  first_of_rank_.push_back(static_cast<EventId>(nodes_.size()));
  pair_steps();
}

void Trace::add_plan(int rank, const Plan& plan) {
  const auto first = static_cast<EventId>(nodes_.size());
  first_of_rank_.push_back(first);
  runs_in_order_.push_back(!plan.has_messages);
  for (const Step& step : plan.steps) nodes_.push_back({rank, &step});
  for (StepIndex index = 0; index < plan.steps.size(); ++index) {
    const EventId event = first + static_cast<EventId>(index);
    if (nodes_[event].dependencies.size() != plan.dependency_counts[index]) {
      report(malformed, "{} has the wrong dependency count", describe(event));
    }
    for (const StepIndex dependent : plan.dependents(index)) {
      if (dependent <= index || dependent >= plan.steps.size()) {
        report(malformed, "{} has step {} as a dependent", describe(event), dependent);
      }
      nodes_[first + dependent].dependencies.push_back(event);
    }
    const Step& step = plan.steps[index];
    if ((is_message(step) || is_remote(step.action)) && !plan.has_messages) {
      report(malformed, "{} is in a plan that claims no messages", describe(event));
    }
  }
}

void Trace::pair_steps() {
  using Name = std::tuple<Action, int, int, int>;  // action, rank, peer, index
  std::map<Name, EventId> named;
  for (EventId event = 0; event < std::ssize(nodes_); ++event) {
    const Step& step = step_of(event);
    if (!is_paired(step) && step.action != Action::signal) continue;
    const int peer = is_paired(step) ? step.peer : no_rank;
    const auto [entry, is_new] =
        named.try_emplace({step.action, rank_of(event), peer, step.index}, event);
    if (!is_new) report(malformed, "{} repeats {}", describe(event), describe(entry->second));
  }
  for (Node& node : nodes_) {
    const Step& step = *node.step;
    if (!is_paired(step) && !is_wait(step)) continue;
    const auto entry = named.find(
        is_paired(step) ? Name{opposite_of(step.action), step.peer, node.rank, step.index}
                        : Name{Action::signal, step.peer, no_rank, step.index});
    if (entry != named.end()) node.partner = entry->second;
  }
}

// The steps that must finish before this one can. With no buffer, the two ends of a message
// finish together, so each waits for what the other depends on.
std::vector<EventId> Trace::blockers_of(EventId event) const {
  const Node& node = nodes_[event];
  std::vector<EventId> blockers = node.dependencies;
  if (runs_in_order_[node.rank] && event != first_of_rank_[node.rank])
    blockers.push_back(event - 1);
  if (!is_paired(*node.step) && !is_wait(*node.step)) return blockers;
  if (node.partner == no_event) report(deadlock, "nothing ever answers {}", describe(event));
  if (node.step->action == Action::send) {
    const auto& theirs = nodes_[node.partner].dependencies;
    blockers.insert(blockers.end(), theirs.begin(), theirs.end());
  } else if (node.step->action != Action::remote_signal) {
    blockers.push_back(node.partner);
  }
  return blockers;
}

std::vector<EventId> Trace::run() {
  std::vector<std::vector<EventId>> blocked(nodes_.size());
  std::vector<std::size_t> blocker_counts;
  std::vector<EventId> order;
  for (EventId event = 0; event < std::ssize(nodes_); ++event) {
    const auto blockers = blockers_of(event);
    for (const EventId blocker : blockers) blocked[blocker].push_back(event);
    blocker_counts.push_back(blockers.size());
    if (blockers.empty()) order.push_back(event);
  }
  for (int time = 0; time < std::ssize(order); ++time) {
    const EventId event = order[time];
    nodes_[event].finished_at = time;
    for (const EventId next : blocked[event]) {
      if (--blocker_counts[next] == 0) order.push_back(next);
    }
  }
  for (EventId event = 0; event < std::ssize(nodes_); ++event) {
    if (nodes_[event].finished_at < 0) report_deadlock(event);
  }
  return order;
}

void Trace::report_deadlock(EventId stuck) const {
  const auto culprit_of = [&](EventId event) {
    const auto blockers = blockers_of(event);
    return *std::find_if(blockers.begin(), blockers.end(),
                         [&](EventId blocker) { return nodes_[blocker].finished_at < 0; });
  };
  for (std::set<EventId> seen; seen.insert(stuck).second;) stuck = culprit_of(stuck);
  std::string cycle = describe(stuck);
  EventId event = stuck;
  do {
    event = culprit_of(event);
    cycle += "\n  cannot finish before " + describe(event);
  } while (event != stuck);
  report(deadlock, "{}", cycle);
}

// A send may be buffered, so its end says nothing of the receiver; and the end of a receive shows
// that its send has started, not that it has finished.
bool Trace::search_back(std::vector<EventId> from, int horizon, auto visit) {
  ++searches_;
  for (std::size_t next = 0; next < from.size(); ++next) {
    const EventId event = from[next];
    Node& node = nodes_[event];
    if (node.finished_at < horizon || node.last_search == searches_) continue;
    node.last_search = searches_;
    if (visit(event)) return true;
    from.insert(from.end(), node.dependencies.begin(), node.dependencies.end());
    if (is_wait(*node.step)) from.push_back(node.partner);
    if (node.step->action == Action::recv) {
      const auto& theirs = nodes_[node.partner].dependencies;
      from.insert(from.end(), theirs.begin(), theirs.end());
    }
  }
  return false;
}

bool Trace::precedes(EventId earlier, EventId later) {
  const Node& node = nodes_[later];
  std::vector<EventId> awaited = node.dependencies;
  if (node.step->action == Action::recv) {  // it writes nothing until its send has started
    const auto& theirs = nodes_[node.partner].dependencies;
    awaited.insert(awaited.end(), theirs.begin(), theirs.end());
  }
  return search_back(std::move(awaited), nodes_[earlier].finished_at,
                     [&](EventId event) { return event == earlier; });
}

std::vector<bool> Trace::heard_by(int rank) {
  std::vector<EventId> own;
  for (EventId event = first_of_rank_[rank]; event < first_of_rank_[rank + 1]; ++event) {
    own.push_back(event);
  }
  return heard_in(std::move(own), rank);
}

std::vector<bool> Trace::heard_before(EventId event) {
  return heard_in(nodes_[event].dependencies, rank_of(event));
}

std::vector<bool> Trace::heard_in(std::vector<EventId> events, int rank) {
  std::vector<bool> heard(runs_in_order_.size());
  heard[rank] = true;
  search_back(std::move(events), 0, [&](EventId event) {
    heard[rank_of(event)] = true;
    if (step_of(event).action == Action::recv) heard[step_of(event).peer] = true;
    return false;
  });
  return heard;
}

std::string Trace::describe(EventId event) const {
  const int rank = rank_of(event);
  return fmt::format("rank {} step {} ({})", rank, event - first_of_rank_[rank],
                     impl::describe(step_of(event)));
}

}  // namespace weft::impl
