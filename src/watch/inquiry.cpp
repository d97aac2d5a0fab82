#include "watch/inquiry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "message/credit_reserve.hpp"
#include "watch/deadlock.hpp"
#include "watch/mismatch.hpp"
#include "watch/standing.hpp"
#include "watch/table.hpp"

namespace weft::impl::watch {
namespace {

// A rank answers only for those that it has, but every rank is sent the list.
constexpr std::size_t most_ledgers_at_once = 1024;
// A scheduler stops a job's ranks one after another and resumes them so, and meanwhile some wait.
constexpr int seconds_of_suspending = 10;

/// Whether some rank is stopped, or has been within so many seconds.
bool shows_stop(const Survey& survey, double seconds) {
  return !list_silent(survey).empty() ||
         std::ranges::any_of(survey.statements, [&](const Statement& statement) {
           return statement.resumed_seconds >= 0 && statement.resumed_seconds <= seconds;
         });
}

std::vector<LedgerKey> open_ledgers_in(const Survey& survey) {
  std::set<LedgerKey> keys;
  for (const Statement& statement : survey.statements) {
    if (keys.size() < most_ledgers_at_once) {
      keys.insert(statement.open_ledgers.begin(), statement.open_ledgers.end());
    }
  }
  return {keys.begin(), keys.end()};
}

}  // namespace

Survey Inquiry::survey() {
  Survey found = ask_({open_ledgers_});
  const std::vector<LedgerKey> asked = std::exchange(open_ledgers_, open_ledgers_in(found));
  if (!std::ranges::includes(asked, open_ledgers_)) found = ask_({open_ledgers_});
  return found;
}

Findings Inquiry::run_round() {
  Survey now = survey();
  Findings findings{.goes_on = std::ranges::any_of(now.statements, &Statement::is_uneasy)};
  // Survivors hear of a loss at different calls, and may skip different ones.
  if (rules_.checks != Settings::Checks::off && now.lost.empty())
    check_ledgers(now, open_ledgers_, findings);
  if (findings.verdict == Errc::none) check_credit(now, findings);
  if (findings.verdict == Errc::none && findings.creditors.empty()) check_waits(now, findings);
  earlier_ = findings.goes_on && findings.creditors.empty() ? std::move(now) : Survey{};
  return findings;
}

Findings Inquiry::audit() {
  std::vector<LedgerKey> unbalanced = find_unbalanced(ask_({.is_audit = true}));
  if (unbalanced.size() > most_ledgers_at_once) unbalanced.resize(most_ledgers_at_once);
  const Survey now = ask_({unbalanced});
  Findings findings;
  check_ledgers(now, unbalanced, findings);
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

Findings Inquiry::judge_alone(const Statement& own, double silent_seconds) {
  // What came before the silence was the chief's to report.
  Statement since_silence = own;
  for (Wait& wait : since_silence.waits) wait.seconds = std::min(wait.seconds, silent_seconds);
  since_silence.polling_seconds = std::min(own.polling_seconds, silent_seconds);
  Findings findings;
  since_silence.resumed_seconds = 0;  // the chief is stopped
  check_waits({.statements = {since_silence}}, findings);
  for (Report& report : findings.reports) {
    report.lines.push_back(fmt::format(
        "  no answer from rank {}, which would ask the others: stopped, or out of reach",
        own.rank - 1));
  }
  return findings;
}

void Inquiry::check_ledgers(const Survey& survey, const std::vector<LedgerKey>& keys,
                            Findings& findings) {
  for (const LedgerKey key : keys) {
    if (findings.verdict != Errc::none || warned_of_.contains(key)) continue;
    if (std::optional<Report> report = find_mismatch(survey, key)) {
      warned_of_.insert(key);
      convict(Errc::mismatch, std::move(*report), survey, findings);
    }
  }
}

void Inquiry::check_credit(const Survey& survey, Findings& findings) {
  findings.creditors = find_credit_shortage(earlier_, survey);
  if (findings.creditors.empty() || std::exchange(has_raised_credit_, true)) return;
  findings.reports.push_back({{fmt::format(
      "raising credit: sends to {} wait for receives that come later, so a rank now buffers up to "
      "{} MiB more. Post the receives first, or set WEFT_CREDIT",
      name_ranks(findings.creditors), CreditReserve::total >> 20)}});
}

void Inquiry::check_waits(const Survey& survey, Findings& findings) {
  const std::vector<int> stuck =
      rules_.checks != Settings::Checks::off ? find_deadlock(earlier_, survey) : std::vector<int>{};
  if (!stuck.empty()) {
    std::string headline = fmt::format("deadlock: {} can never go on", name_ranks(stuck));
    return convict(Errc::deadlock, describe_standing(std::move(headline), survey, stuck), survey,
                   findings);
  }
  const double longest = longest_wait(survey);
  const int excused = shows_stop(survey, longest) ? seconds_of_suspending : 0;
  if (rules_.timeout_seconds != 0 && longest >= rules_.timeout_seconds + excused) {
    std::string headline = fmt::format("timeout: a rank has waited for {}, and WEFT_TIMEOUT is {}",
                                       describe_duration(longest), rules_.timeout_seconds);
    return convict(Errc::timeout, describe_standing(std::move(headline), survey), survey, findings);
  }
  if (longest < rules_.stall_seconds) next_stall_ = 0;
  if (rules_.stall_seconds == 0 || longest < std::max<double>(next_stall_, rules_.stall_seconds)) {
    return;
  }
  next_stall_ = 2 * longest;
  findings.reports.push_back(describe_standing(
      fmt::format("stall: a rank has waited for {}; the job goes on", describe_duration(longest)),
      survey));
}

void Inquiry::convict(Errc verdict, Report report, const Survey& survey, Findings& findings) const {
  if (verdict == Errc::mismatch && rules_.checks == Settings::Checks::warn) {
    report.lines.front() += "; the job goes on, since WEFT_CHECKS is warn";
  } else {
    findings.verdict = verdict;
    std::vector<int> candidates = report.ranks;
    for (const Statement& statement : survey.statements) candidates.push_back(statement.rank);
    const auto raiser = std::ranges::find_if(candidates, [&](int rank) {
      return is_waiting(*std::ranges::lower_bound(survey.statements, rank, {}, &Statement::rank));
    });
    if (raiser != candidates.end()) findings.raiser = *raiser;
  }
  findings.reports.push_back(std::move(report));
}

}  // namespace weft::impl::watch
