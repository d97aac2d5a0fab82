#include "plan/verify/raising.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "plan/verify/describe.hpp"

namespace weft::impl {
namespace {

using enum Flaw::Kind;
using Steps = std::set<StepIndex>;

bool fits_work(const Deferred& operation, const Offload& offload) {
  const Step& step = operation.step;
  switch (operation.work) {
    case Work::receive:
      return step.action == Action::recv && step.index < Chain::most_messages;
    case Work::send:
      return step.action == Action::send && step.index < Chain::most_messages;
    case Work::write:
      return step.action == Action::copy;
    case Work::atomic:
      return step.action == Action::reduce && offload.atomics != Atomics::none &&
             step.target.size <= offload.longest_atomic() &&
             (step.target == step.first ||
              (step.target == step.second && offload.atomics == Atomics::in_any_order));
    case Work::add:
    case Work::relay:
      return operation.counter != operation.trigger.counter;
    case Work::processor:
      return step.action != Action::send && step.action != Action::recv && !is_remote(step.action);
  }
  return false;
}

class Raising {
 public:
  Raising(const Chain& chain, const Participant& owner)
      : chain_{chain}, owner_{owner}, counts_(chain.totals.size()), counted_(chain.totals.size()) {
    for (const Deferred& operation : chain.operations) take(operation);
    if (counts_ != chain.totals)
      report(malformed, "rank {} has wrong totals", owner.team_info.self);
    check_end();
  }

  Plan finish() && {
    plan_.scratch_size = chain_.scratch_size;
    plan_.has_messages = true;
    plan_.dependent_starts.push_back(0);
    for (const std::vector<StepIndex>& each : dependents_) {
      plan_.dependent_lists.insert(plan_.dependent_lists.end(), each.begin(), each.end());
      plan_.dependent_starts.push_back(static_cast<std::uint32_t>(plan_.dependent_lists.size()));
    }
    return std::move(plan_);
  }

 private:
  void take(const Deferred& operation) {
    check(operation);
    const Steps awaited = ended_at(operation.trigger, describe(operation));
    ++counts_[operation.counter];
    if (operation.work == Work::add || operation.work == Work::relay) {
      counted_[operation.counter].insert(awaited.begin(), awaited.end());
      return;
    }
    const auto index = static_cast<StepIndex>(plan_.steps.size());
    const Step& step = plan_.steps.emplace_back(operation.step);
    plan_.writes_bank |= step.action == Action::signal || step.target.space == Space::bank;
    plan_.dependency_counts.push_back(static_cast<std::uint32_t>(awaited.size()));
    dependents_.emplace_back();
    for (const StepIndex earlier : awaited) dependents_[earlier].push_back(index);
    counted_[operation.counter].insert(index);
  }

  void check(const Deferred& operation) {
    const auto refuse = [&](std::string_view why) {
      report(malformed, "on rank {}, {} {}", owner_.team_info.self, describe(operation), why);
    };
    if (std::max(operation.counter, operation.trigger.counter) >= counts_.size()) {
      refuse("names no counter");
    }
    if (!fits_work(operation, owner_.call.offload)) refuse("is not what a card can do");
    if (operation.work != Work::processor && touches_bank(operation.step)) {
      refuse("has the card touch the bank");
    }
    if (operation.work != Work::receive) {
      is_past_receives_ = true;
    } else if (is_past_receives_ || operation.trigger.threshold != 0) {
      refuse("is not posted from the start");
    }
  }

  // Below its total, a counter does not tell which of its operations have ended.
  [[nodiscard]] Steps ended_at(Trigger trigger, std::string_view waiter) const {
    if (trigger.threshold > counts_[trigger.counter]) {
      report(deadlock, "on rank {}, the operations before it leave counter {} at {}: {}",
             owner_.team_info.self, trigger.counter, counts_[trigger.counter], waiter);
    }
    const bool is_full = trigger.threshold == chain_.totals[trigger.counter];
    return is_full ? counted_[trigger.counter] : Steps{};
  }

  void check_end() const {
    if (chain_.end.counter >= counts_.size()) {
      report(malformed, "the end of rank {} names no counter", owner_.team_info.self);
    }
    const Steps awaited = ended_at(chain_.end, "the end");
    for (StepIndex index = 0; index < plan_.steps.size(); ++index) {
      if (!dependents_[index].empty() || awaited.contains(index)) continue;
      report(race, "rank {} can leave before it has done this: {}", owner_.team_info.self,
             describe(plan_.steps[index]));
    }
  }

  const Chain& chain_;
  const Participant& owner_;
  Plan plan_;
  std::vector<std::vector<StepIndex>> dependents_;
  /// For each counter, its value once the operations so far have ended, and the steps it then
  /// shows.
  std::vector<std::uint32_t> counts_;
  std::vector<Steps> counted_;
  bool is_past_receives_ = false;
};

}  // namespace

Plan raise(const Chain& chain, const Participant& owner) { return Raising{chain, owner}.finish(); }

void check_receives_are_posted(std::span<const Plan* const> plans) {
  Trace trace{plans};
  for (const EventId event : trace.run()) {
    const Step& step = trace.step_of(event);
    if (step.action != Action::send || step.first.size == 0) continue;
    if (!trace.heard_before(event)[step.peer]) {
      report(race, "{} can arrive before its receive is posted", trace.describe(event));
    }
  }
}

}  // namespace weft::impl
