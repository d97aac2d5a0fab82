#include "watchdog/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/settings.hpp"
#include "p2p/credit_reserve.hpp"
#include "watchdog/collective_log.hpp"
#include "watchdog/report.hpp"

namespace weft::impl::watchdog {
namespace {

// Two reports of a wait after the earlier snapshot prove that a whole poll began after it.
constexpr std::uint64_t reports_between = 2;

using Suspects = std::map<int, const RankState*>;

bool has_stood_still(const RankState& before, const RankState& after) {
  const auto goes_on = [](const Wait& earlier, const Wait& later) {
    return earlier.id == later.id && later.reports >= earlier.reports + reports_between;
  };
  return before.moves == after.moves && before.packets == after.packets &&
         std::ranges::equal(before.waits, after.waits, goes_on);
}

/// Summed over all contexts.
PacketCount packets_with(const RankState& state, int peer) {
  const auto found = std::ranges::lower_bound(state.packets, peer, {}, &PacketCount::peer);
  return found != state.packets.end() && found->peer == peer ? *found : PacketCount{peer};
}

/// Removes the sender and the receiver of each packet that is still in flight.
void clear_those_with_packets(Suspects& suspects) {
  std::vector<int> cleared;
  for (const auto& [rank, state] : suspects) {
    for (const PacketCount& count : state->packets) {
      const auto peer = suspects.find(count.peer);
      if (peer == suspects.end() || packets_with(*peer->second, rank).received == count.sent)
        continue;
      cleared.insert(cleared.end(), {rank, count.peer});
    }
  }
  for (const int rank : cleared) suspects.erase(rank);
}

bool may_be_helped(const RankState& state, const Suspects& suspects, const Snapshot& snapshot) {
  const auto is_no_help = [&](int peer) {
    return suspects.contains(peer) || std::ranges::binary_search(snapshot.departed, peer);
  };
  const auto ranks = snapshot.ranks - std::ssize(snapshot.lost) - std::ssize(snapshot.departed);
  return std::ranges::any_of(state.waits, [&](const Wait& wait) {
    if (wait.is_on_anyone) return std::ssize(suspects) < ranks;
    return !std::ranges::all_of(wait.waits_for, is_no_help);
  });
}

/// `is_passive` says which ranks are taken to do nothing by themselves.
Suspects find_stuck(const Snapshot& earlier, const Snapshot& later, bool RankState::* is_passive) {
  Suspects suspects;
  for (const RankState& after : later.states) {
    const auto before = std::ranges::lower_bound(earlier.states, after.rank, {}, &RankState::rank);
    if (before != earlier.states.end() && before->rank == after.rank && (*before).*is_passive &&
        after.*is_passive && has_stood_still(*before, after)) {
      suspects.emplace(after.rank, &after);
    }
  }
  clear_those_with_packets(suspects);
  while (std::erase_if(suspects, [&](const auto& suspect) {
           return may_be_helped(*suspect.second, suspects, later);
         }) != 0) {
  }
  const bool are_all_leaving =
      std::ranges::all_of(suspects, [](const auto& suspect) { return suspect.second->is_leaving; });
  return are_all_leaving ? Suspects{} : suspects;
}

// A rank answers only for the logs that it has, but every rank is sent the list.
constexpr std::size_t most_logs_at_once = 1024;
// A scheduler stops a job's ranks one by one, and resumes them likewise. Meanwhile some wait.
constexpr int seconds_of_suspending = 10;

/// Whether some rank is stopped, or has been within so many seconds.
bool shows_stop(const Snapshot& snapshot, double seconds) {
  return !list_silent(snapshot).empty() ||
         std::ranges::any_of(snapshot.states, [&](const RankState& state) {
           return state.resumed_seconds >= 0 && state.resumed_seconds <= seconds;
         });
}

std::vector<LogKey> open_logs_in(const Snapshot& snapshot) {
  std::set<LogKey> keys;
  for (const RankState& state : snapshot.states) {
    if (keys.size() < most_logs_at_once) {
      keys.insert(state.open_logs.begin(), state.open_logs.end());
    }
  }
  return {keys.begin(), keys.end()};
}

}  // namespace

// It never names a rank that could go on.
std::vector<int> find_deadlock(const Snapshot& earlier, const Snapshot& later) {
  std::vector<int> ranks;
  for (const auto& [rank, state] : find_stuck(earlier, later, &RankState::is_helpless)) {
    ranks.push_back(rank);
  }
  return ranks;
}

std::vector<int> find_credit_shortage(const Snapshot& earlier, const Snapshot& later) {
  std::vector<int> ranks;
  for (const auto& [rank, state] : find_stuck(earlier, later, &RankState::is_quiet)) {
    if (state->can_raise_credit) ranks.push_back(rank);
  }
  return ranks;
}

Snapshot Diagnosis::snapshot() {
  Snapshot found = ask_({open_logs_});
  const std::vector<LogKey> asked = std::exchange(open_logs_, open_logs_in(found));
  if (!std::ranges::includes(asked, open_logs_)) found = ask_({open_logs_});
  return found;
}

Findings Diagnosis::run_round() {
  Snapshot now = snapshot();
  Findings findings{.goes_on = std::ranges::any_of(now.states, &RankState::is_uneasy)};
  // Survivors hear of a loss at different calls, and may skip different ones.
  if (settings().checks != Settings::Checks::off && now.lost.empty())
    check_logs(now, open_logs_, findings);
  if (findings.verdict == Errc::none) check_credit(now, findings);
  if (findings.verdict == Errc::none && findings.creditors.empty()) check_waits(now, findings);
  earlier_ = findings.goes_on && findings.creditors.empty() ? std::move(now) : Snapshot{};
  return findings;
}

Findings Diagnosis::audit() {
  std::vector<LogKey> unbalanced = find_unbalanced(ask_({.is_audit = true}));
  if (unbalanced.size() > most_logs_at_once) unbalanced.resize(most_logs_at_once);
  const Snapshot now = ask_({unbalanced});
  Findings findings;
  check_logs(now, unbalanced, findings);
  if (findings.reports.empty() && warned_of_.empty()) {
    convict(
        Errc::mismatch,
        {{"the ranks of a communicator did not call the same collectives; it was freed too long "
          "ago, or they differ by too many calls, to say which"}},
        now, findings);
  }
  if (findings.verdict != Errc::none) findings.raiser = 0;  // it waits for this audit
  return findings;
}

Findings Diagnosis::judge_alone(const RankState& own, int coordinator, double silent_seconds) {
  // What came before the silence was the coordinator's to report.
  RankState since_silence = own;
  for (Wait& wait : since_silence.waits) wait.seconds = std::min(wait.seconds, silent_seconds);
  since_silence.polling_seconds = std::min(own.polling_seconds, silent_seconds);
  Findings findings;
  since_silence.resumed_seconds = 0;  // the coordinator is stopped
  check_waits({.states = {since_silence}}, findings);
  for (Report& report : findings.reports) {
    report.lines.push_back(fmt::format(
        "  no answer from rank {}, which would ask the others: stopped, or out of reach",
        coordinator));
  }
  return findings;
}

void Diagnosis::check_logs(const Snapshot& snapshot, const std::vector<LogKey>& keys,
                           Findings& findings) {
  for (const LogKey key : keys) {
    if (findings.verdict != Errc::none || warned_of_.contains(key)) continue;
    if (std::optional<Report> report = find_mismatch(snapshot, key)) {
      warned_of_.insert(key);
      convict(Errc::mismatch, std::move(*report), snapshot, findings);
    }
  }
}

void Diagnosis::check_credit(const Snapshot& snapshot, Findings& findings) {
  findings.creditors = find_credit_shortage(earlier_, snapshot);
  if (findings.creditors.empty() || std::exchange(has_raised_credit_, true)) return;
  findings.reports.push_back({{fmt::format(
      "raising credit: sends to {} wait for receives that come later, so a rank now buffers up to "
      "{} MiB more. Post the receives first, or set WEFT_CREDIT",
      name_ranks(findings.creditors), CreditReserve::total >> 20)}});
}

void Diagnosis::check_waits(const Snapshot& snapshot, Findings& findings) {
  const std::vector<int> stuck = settings().checks != Settings::Checks::off
                                     ? find_deadlock(earlier_, snapshot)
                                     : std::vector<int>{};
  if (!stuck.empty()) {
    std::string headline = fmt::format("deadlock: {} can never go on", name_ranks(stuck));
    return convict(Errc::deadlock, describe_stall(std::move(headline), snapshot, stuck), snapshot,
                   findings);
  }
  const double longest = longest_wait(snapshot);
  const int excused = shows_stop(snapshot, longest) ? seconds_of_suspending : 0;
  if (settings().timeout_seconds != 0 && longest >= settings().timeout_seconds + excused) {
    std::string headline = fmt::format("timeout: a rank has waited for {}, and WEFT_TIMEOUT is {}",
                                       describe_duration(longest), settings().timeout_seconds);
    return convict(Errc::timeout, describe_stall(std::move(headline), snapshot), snapshot,
                   findings);
  }
  if (longest < settings().stall_seconds) next_stall_ = 0;
  if (settings().stall_seconds == 0 ||
      longest < std::max<double>(next_stall_, settings().stall_seconds)) {
    return;
  }
  next_stall_ = 2 * longest;
  findings.reports.push_back(describe_stall(
      fmt::format("stall: a rank has waited for {}; the job goes on", describe_duration(longest)),
      snapshot));
}

void Diagnosis::convict(Errc verdict, Report report, const Snapshot& snapshot, Findings& findings) {
  if (verdict == Errc::mismatch && settings().checks == Settings::Checks::warn) {
    report.lines.front() += "; the job goes on, since WEFT_CHECKS is warn";
  } else {
    findings.verdict = verdict;
    std::vector<int> candidates = report.ranks;
    for (const RankState& state : snapshot.states) candidates.push_back(state.rank);
    const auto raiser = std::ranges::find_if(candidates, [&](int rank) {
      return is_waiting(*std::ranges::lower_bound(snapshot.states, rank, {}, &RankState::rank));
    });
    if (raiser != candidates.end()) findings.raiser = *raiser;
  }
  findings.reports.push_back(std::move(report));
}

}  // namespace weft::impl::watchdog
