#include "plan/verify/verifier.hpp"

#include <algorithm>
#include <vector>

#include "plan/verify/describe.hpp"
#include "plan/verify/fragment_run.hpp"
#include "plan/verify/raising.hpp"

namespace weft::impl {
namespace {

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
        (!team_info.has_bank || call.persistent)) {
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
