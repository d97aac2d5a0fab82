#include "plan/verifier/verifier.hpp"

#include <algorithm>
#include <vector>

#include "plan/verifier/describe.hpp"
#include "plan/verifier/fragment_run.hpp"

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
  for (const auto& [call, party, schedule] : ranks) {
    if (const std::string own = outline_of(*schedule); own != first) {
      report(Flaw::Kind::disagreement, "rank 0 runs {}, but rank {} runs {}", first, party.self,
             own);
    }
    if (schedule->ring != BankRing::none && (!party.has_bank || call.persistent)) {
      report(Flaw::Kind::malformed, "rank {} runs {}, but may not use a bank", party.self, first);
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

// A call of no fragments is held to its contract as one without steps.
void check_fragment(std::span<const Participant> ranks, std::size_t fragment) {
  static const Plan idle;
  std::vector<const Plan*> plans;
  std::vector<std::size_t> lengths;
  for (const auto& [call, party, schedule] : ranks) {
    const std::size_t size = schedule->fragment_size;
    const bool is_last = fragment + 1 >= schedule->fragments;
    plans.push_back(schedule->fragments == 0 ? &idle : &schedule->plan_of(fragment));
    lengths.push_back(is_last ? call.block_size - fragment * size : size);
  }
  FragmentRun{ranks, plans, contracts_of(ranks, lengths)}.check();
}

}  // namespace

std::optional<Flaw> verify(std::span<const Participant> ranks) {
  if (ranks.empty()) fail(Errc::argument, "there are no ranks to verify");
  const Schedule& schedule = *ranks[0].schedule;
  std::string place = fmt::format("{} by {} on {} ranks", name_of(ranks[0].call.kind),
                                  schedule.algorithm, ranks.size());
  std::optional<std::size_t> fragment;
  try {
    check_schedules(ranks);
    for (fragment = 0; *fragment < std::max<std::size_t>(schedule.fragments, 1); ++*fragment) {
      check_fragment(ranks, *fragment);
    }
  } catch (const Flaw& flaw) {
    if (fragment) place += fmt::format(", fragment {}", *fragment);
    return Flaw{flaw.kind, fmt::format("{}: {}", place, flaw.counterexample)};
  }
  return std::nullopt;
}

}  // namespace weft::impl
