#include "plan/verify/verifier.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "plan/ir/plan.hpp"
#include "plan/lower/chain.hpp"
#include "plan/verify/describe.hpp"
#include "plan/verify/fragment_run.hpp"
#include "plan/verify/trace.hpp"

namespace weft::impl {
namespace {

// From a chain back to a plan, with no more order than its counters enforce.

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
    plan_.writes_bank |= writes_bank(step);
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

/// The plan's steps are the chain's operations, but for adds and relays. Throws a `Flaw` for a
/// chain that breaks a rule of chain.hpp, or that can end before one of its operations.
Plan raise(const Chain& chain, const Participant& owner) { return Raising{chain, owner}.finish(); }

/// Of raised plans: throws a `Flaw` if data can be sent before its receiver has queued its chain.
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

std::string outline_of(const Schedule& schedule) {
  return fmt::format("{} in {} fragments of {} bytes{}", schedule.algorithm, schedule.fragments,
                     schedule.fragment_size,
                     schedule.ring == BankRing::none          ? ""
                     : schedule.ring == BankRing::short_slots ? " in short slots"
                                                              : " in long slots");
}

void check_schedules(std::span<const Participant> ranks) {
  const std::string first = outline_of(*ranks[0].schedule);
  for (const auto& [call, team_info, schedule] : ranks) {
    if (const std::string own = outline_of(*schedule); own != first) {
      report(Flaw::Kind::disagreement, "rank 0 runs {}, but rank {} runs {}", first, team_info.self,
             own);
    }
    if (schedule->form != ranks[0].schedule->form) {
      report(Flaw::Kind::disagreement, "ranks 0 and {} run different forms of {}", team_info.self,
             first);
    }
    if ((schedule->ring != BankRing::none || schedule->is_mapped()) &&
        (!team_info.has_bank || call.lacks_bank)) {
      report(Flaw::Kind::malformed, "rank {} runs {}, but may not use a bank", team_info.self,
             first);
    }
    if (schedule->fragments <= 1) continue;
    const std::size_t size = schedule->fragment_size;
    const bool cuts_elements =
        is_reduction(call.kind) && size % std::max<std::size_t>(call.element_size, 1) != 0;
    if (!has_equal_blocks(call.kind) || size == 0 || cuts_elements ||
        (schedule->fragments - 1) * size >= call.block_size) {
      report(Flaw::Kind::malformed, "the call cannot be cut as in {}", first);
    }
  }
}

// A rank without messages has no chain, and runs its plan.
void check_chains(std::span<const Participant> ranks, std::vector<const Plan*> plans,
                  std::vector<Contract> contracts, std::size_t fragment) {
  std::vector<Plan> raised(ranks.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const Schedule& schedule = *ranks[rank].schedule;
    if (!schedule.has_chain()) continue;
    raised[rank] = raise(schedule.chain_of(fragment), ranks[rank]);
    plans[rank] = &raised[rank];
  }
  FragmentRun{ranks, plans, std::move(contracts)}.check();
  check_receives_are_posted(plans);
}

// A call of no fragments is held to its contract as one without steps.
void check_fragment(std::span<const Participant> ranks, const Meaning& meaning,
                    std::size_t fragment) {
  static const Plan idle;
  std::vector<const Plan*> plans;
  std::vector<Contract> contracts;
  for (const auto& [call, team_info, schedule] : ranks) {
    const std::size_t size = schedule->fragment_size;
    const bool is_last = fragment + 1 >= schedule->fragments;
    plans.push_back(schedule->fragments == 0 ? &idle : &schedule->plan_of(fragment));
    contracts.push_back(
        meaning(team_info.self, is_last ? call.block_size - fragment * size : size));
  }
  if (ranks[0].call.offload.is_on) {
    return check_chains(ranks, std::move(plans), std::move(contracts), fragment);
  }
  FragmentRun{ranks, plans, std::move(contracts)}.check();
}

}  // namespace

std::optional<Flaw> verify(std::span<const Participant> ranks) {
  if (ranks.empty()) fail(Errc::argument, "there are no ranks to verify");
  return verify(ranks,
                fmt::format("{} by {}", name_of(ranks[0].call.kind), ranks[0].schedule->algorithm),
                [&](int rank, std::size_t length) { return contract_of(ranks, rank, length); });
}

std::optional<Flaw> verify(std::span<const Participant> ranks, std::string_view name,
                           const Meaning& meaning) {
  std::optional<std::size_t> fragment;
  try {
    check_schedules(ranks);
    // The fragments between these two run the plans of the first, on blocks of the same length.
    const std::size_t fragments = ranks[0].schedule->fragments;
    check_fragment(ranks, meaning, fragment.emplace(0));
    if (fragments > 1) check_fragment(ranks, meaning, fragment.emplace(fragments - 1));
  } catch (const Flaw& flaw) {
    return Flaw{flaw.kind, fmt::format("{} on {} ranks{}: {}", name, ranks.size(),
                                       fragment ? fmt::format(", fragment {}", *fragment) : "",
                                       flaw.counterexample)};
  }
  return std::nullopt;
}

}  // namespace weft::impl
