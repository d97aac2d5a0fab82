#include "watchdog/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/settings.hpp"
#include "p2p/credit_reserve.hpp"
#include "process/process_table.hpp"
#include "watchdog/mismatch.hpp"
#include "watchdog/report.hpp"

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;

// A round wakes a thread of every rank, so large jobs have fewer.
constexpr auto pause_per_rank = 100us;
constexpr int most_backoff = 16;
// A rank answers only for the logs that it has, but every rank is sent the list.
constexpr std::size_t most_logs_at_once = 1024;
constexpr std::size_t most_notable = 4;
// A scheduler stops a job's ranks one by one, and resumes them likewise. Meanwhile some wait.
constexpr int seconds_of_suspending = 10;

/// Testing in vain counts if no rank does anything else.
bool is_polling_longest(const Summary& summary) {
  return summary.busy.empty() && summary.longest_polling > summary.longest_wait;
}

double longest_in(const Summary& summary) {
  return is_polling_longest(summary) ? summary.longest_polling : summary.longest_wait;
}

/// A pause ends when the longest wait reaches a limit.
std::chrono::milliseconds until_next_limit(const Summary& summary, std::chrono::milliseconds most) {
  for (const int limit : {settings().stall_seconds, settings().timeout_seconds,
                          settings().timeout_seconds + seconds_of_suspending}) {
    const std::chrono::duration<double> left{limit - longest_in(summary)};
    if (left > 0s) most = std::min(most, std::chrono::ceil<std::chrono::milliseconds>(left));
  }
  return most;
}

}  // namespace

Diagnosis::Diagnosis(int ranks, Survey survey, Inquire inquire)
    : survey_{std::move(survey)},
      inquire_{std::move(inquire)},
      shortest_pause_{1s + std::chrono::floor<std::chrono::milliseconds>(ranks * pause_per_rank)} {}

Snapshot Diagnosis::snapshot(Question question) {
  question.logs = open_logs_;
  Snapshot found = survey_(question);
  open_logs_ = found.summary.open_logs;
  std::ranges::sort(open_logs_);
  if (!std::ranges::includes(question.logs, open_logs_)) {
    found.summary.logs = survey_({.logs = open_logs_}).summary.logs;
  }
  return found;
}

Findings Diagnosis::run_round() {
  const std::chrono::milliseconds longer = std::min(2 * pause_, most_backoff * shortest_pause_);
  const Snapshot now =
      snapshot({.round = ++round_, .milliseconds_to_next = static_cast<int>(longer.count())});
  const Summary& summary = now.summary;
  const std::uint64_t fingerprint = summary.fingerprint + silent_before_.count + now.count_live();
  const bool has_changed = std::exchange(fingerprint_, fingerprint) != fingerprint;

  Findings findings;
  // Survivors hear of a loss at different calls, and may skip different ones.
  if (settings().checks != Settings::Checks::off && now.lost.empty() && count_losses() == 0)
    check_logs(now, findings);
  if (findings.verdict == Errc::none && has_changed) check_stuck(now, findings);
  if (auto due = findings.verdict == Errc::none ? judge_time(summary) : std::nullopt) {
    conclude(due->first, describe_job(std::move(due->second), {}), summary, findings);
  }
  silent_before_ = summary.silent;
  pause_ = has_changed ? shortest_pause_ : longer;
  if (summary.is_uneasy) findings.pause = until_next_limit(summary, pause_);
  return findings;
}

Findings Diagnosis::audit() {
  std::vector<LogKey> unbalanced = find_unbalanced(survey_({.is_audit = true}).summary.logs);
  if (unbalanced.size() > most_logs_at_once) unbalanced.resize(most_logs_at_once);
  const Snapshot now = survey_({.logs = unbalanced});
  Findings findings;
  check_logs(now, findings);
  if (findings.reports.empty() && warned_of_.empty()) {
    conclude(
        Errc::mismatch,
        {{"the ranks of a communicator did not call the same collectives; it was freed too long "
          "ago, or they differ by too many calls, to say which"}},
        now.summary, findings);
  }
  if (findings.verdict != Errc::none) findings.raiser = 0;  // it waits for this audit
  return findings;
}

Findings Diagnosis::judge_alone(RankState own, int coordinator, double silent_seconds) {
  // What came before the silence was the coordinator's to report.
  for (Wait& wait : own.waits) wait.seconds = std::min(wait.seconds, silent_seconds);
  own.polling_seconds = std::min(own.polling_seconds, silent_seconds);
  own.unchanged_seconds = std::min(own.unchanged_seconds, silent_seconds);
  own.resumed_seconds = 0;  // the coordinator is stopped
  const Snapshot alone{1, Respondent{}.summarize(std::move(own), {.wants_activities = true})};
  Findings findings;
  if (auto due = judge_time(alone.summary)) {
    Report report = describe_stall(std::move(due->second), alone, {});
    report.lines.push_back(fmt::format(
        "  no answer from rank {}, which would ask the others: stopped, or out of reach",
        coordinator));
    conclude(due->first, std::move(report), alone.summary, findings);
  }
  return findings;
}

void Diagnosis::check_logs(const Snapshot& snapshot, Findings& findings) {
  std::map<LogKey, std::uint64_t> before = std::exchange(compared_, {});
  for (const std::span<const LogGroup> groups : by_communicator(snapshot.summary.logs)) {
    const LogKey key = groups.front().log.key;
    if (findings.verdict != Errc::none || warned_of_.contains(key) || are_level(groups)) continue;
    if (processes().is_revoked(key)) continue;
    std::uint64_t likeness = 0;
    for (const LogGroup& group : groups) likeness += group.likeness;
    if (before[key] != likeness) {
      const std::vector<LogGroup> whole = in_detail(groups);
      if (std::optional<Report> report = find_mismatch(whole)) {
        warned_of_.insert(key);
        conclude(Errc::mismatch, std::move(*report), snapshot.summary, findings);
      }
      if (whole.size() != groups.size()) continue;
    }
    compared_[key] = likeness;
  }
}

// Each group's first rank gives its whole log. If that has gone on since, it stands for no other.
std::vector<LogGroup> Diagnosis::in_detail(std::span<const LogGroup> groups) {
  const LogKey key = groups.front().log.key;
  std::map<int, const LogGroup*> by_rank;
  std::vector<int> ranks;
  for (const LogGroup& group : groups) by_rank[ranks.emplace_back(group.ranks.first())] = &group;
  std::vector<LogGroup> whole;
  for (const RankState& state : inquire_(ranks, {.logs = {key}})) {
    const CollectiveLogCopy* const log = log_in(state, key);
    if (log == nullptr) continue;
    const LogGroup& group = *by_rank.at(state.rank);
    const bool has_stayed = log->count == group.log.count;
    whole.push_back({*log, group.likeness, has_stayed ? group.ranks : RankSet::of(state.rank)});
  }
  std::ranges::sort(whole, {}, [](const LogGroup& group) { return group.ranks.first(); });
  return whole;
}

void Diagnosis::check_stuck(const Snapshot& snapshot, Findings& findings) {
  const auto [deadlocked, creditors] = find_any_impasse(snapshot);
  if (!creditors.empty()) return raise_credit(creditors, findings);
  if (deadlocked.empty() || settings().checks == Settings::Checks::off) return;
  std::string headline = fmt::format("deadlock: {} can never go on", name_ranks(deadlocked));
  conclude(Errc::deadlock, describe_job(std::move(headline), deadlocked), snapshot.summary,
           findings);
}

// Where many are stuck and some are not, only those that wait for a few ranks can be in a cycle.
Impasse Diagnosis::find_any_impasse(const Snapshot& snapshot) {
  const Summary& summary = snapshot.summary;
  const auto are_few = [](const RankSet& ranks) {
    return std::cmp_less_equal(ranks.count, RankSet::most_ranges);
  };
  if (!are_few(summary.stuck) && summary.stuck.count == snapshot.count_live()) {
    return silent_before_.empty() ? find_impasse_of_all(snapshot) : Impasse{};
  }
  const RankSet& suspects =
      summary.stuck.count == snapshot.count_live() ? summary.stuck : summary.stuck_on_few;
  if (suspects.empty() || !are_few(suspects) || !are_few(silent_before_)) return {};
  std::vector<int> ranks = suspects.list();
  std::erase_if(ranks, [&](int rank) { return silent_before_.lists(rank); });
  const std::vector<RankState> states = inquire_(ranks, {.suspects = suspects});
  if (states.size() != ranks.size()) fingerprint_ = 0;
  return find_impasse(states, snapshot);
}

void Diagnosis::raise_credit(const RankSet& creditors, Findings& findings) {
  survey_({.creditors = creditors});
  ++round_;  // so that no rank has stood still at the next
  fingerprint_ = 0;
  if (std::exchange(has_raised_credit_, true)) return;
  findings.reports.push_back({{fmt::format(
      "raising credit: sends to {} wait for receives that come later, so a rank now buffers up to "
      "{} MiB more. Post the receives first, or set WEFT_CREDIT",
      name_ranks(creditors), CreditReserve::total >> 20)}});
}

// The workers of a task farm wait long in one call, time after time, while their job goes on.
std::optional<std::pair<Errc, std::string>> Diagnosis::judge_time(const Summary& summary) {
  const double longest = longest_in(summary);
  const bool shows_stop = !summary.silent.empty() ||
                          (summary.resumed_seconds >= 0 && summary.resumed_seconds <= longest);
  const int timeout = settings().timeout_seconds;
  if (timeout != 0 && longest >= timeout + (shows_stop ? seconds_of_suspending : 0)) {
    return {{Errc::timeout, fmt::format("timeout: a rank has waited for {}, and WEFT_TIMEOUT is {}",
                                        describe_duration(longest), timeout)}};
  }
  const int stall = settings().stall_seconds;
  if (stall == 0 || longest < stall) return {};
  const std::string& call =
      is_polling_longest(summary) ? summary.polling_call : summary.waiting_call;
  if (!stalled_calls_.insert(call).second && summary.unchanged_seconds < next_standstill_)
    return {};
  next_standstill_ =
      std::max(next_standstill_, 4 * std::max<double>(summary.unchanged_seconds, stall));
  return {{Errc::none, fmt::format("stall: a rank has waited for {}; the job goes on",
                                   describe_duration(longest))}};
}

// Without notable ranks, those that do not wait are the likeliest to hold the others up.
Report Diagnosis::describe_job(std::string headline, const RankSet& notable) {
  const Snapshot now = snapshot({.wants_activities = true});
  const std::vector<int> ranks = (notable.empty() ? now.summary.busy : notable).list(most_notable);
  std::vector<RankState> states = inquire_(ranks, {});
  std::ranges::sort(states, {}, &RankState::rank);
  return describe_stall(std::move(headline), now, states);
}

void Diagnosis::conclude(Errc verdict, Report report, const Summary& summary, Findings& findings) {
  if (verdict == Errc::mismatch && settings().checks == Settings::Checks::warn) {
    report.lines.front() += "; the job goes on, since WEFT_CHECKS is warn";
  } else if (verdict != Errc::none) {
    findings.verdict = verdict;
    const auto raiser =
        std::ranges::find_if(report.ranks, [&](int rank) { return summary.waiting.lists(rank); });
    if (raiser != report.ranks.end()) {
      findings.raiser = *raiser;
    } else if (!summary.waiting.empty()) {
      findings.raiser = summary.waiting.first();
    }
  }
  findings.reports.push_back(std::move(report));
}

}  // namespace weft::impl::watchdog
