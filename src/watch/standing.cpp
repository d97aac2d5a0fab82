#include "watch/standing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "watch/table.hpp"

namespace weft::impl::watch {
namespace {

constexpr std::size_t most_notable = 4;
constexpr std::size_t calls_of_notable = 6;

/// For each communicator on which some rank has waited, who has not called its latest collective.
void list_latecomers(const Survey& survey, std::vector<std::string>& lines) {
  std::map<LedgerKey, const LedgerCopy*> foremost;
  for (const Statement& statement : survey.statements) {
    for (const LedgerKey key : statement.open_ledgers) {
      const LedgerCopy* const own = ledger_in(statement, key);
      if (own == nullptr) continue;
      const LedgerCopy*& ahead = foremost[key];
      if (ahead == nullptr || own->count > ahead->count) ahead = own;
    }
  }
  for (const auto& [key, ahead] : foremost) {
    std::vector<int> late;
    for (const Statement& statement : survey.statements) {
      const LedgerCopy* const own = ledger_in(statement, key);
      if (own != nullptr && own->count < ahead->count) late.push_back(statement.rank);
    }
    const auto call = std::ranges::find(ahead->stretches, ahead->count, &Stretch::last);
    if (late.empty() || call == ahead->stretches.end()) continue;
    lines.push_back(fmt::format("{} {} not arrived at collective {} on {}, {}", name_ranks(late),
                                late.size() == 1 ? "has" : "have", ahead->count, ahead->name,
                                call->call));
  }
}

}  // namespace

std::string describe_duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::vector<std::string> describe_activity(const Statement& statement) {
  std::vector<std::string> lines;
  lines.reserve(statement.waits.size());
  for (const Wait& wait : statement.waits) {
    lines.push_back(fmt::format("waiting in {}{}{}", call_from(wait.call.name, wait.call.site),
                                wait.what.empty() ? "" : " for ", wait.what));
  }
  if (!lines.empty()) return lines;
  if (statement.calls.empty()) return {"no call so far"};
  const std::string last = call_from(statement.calls.back().name, statement.calls.back().site);
  if (statement.polling_seconds > 0) return {"testing in vain, last in " + last};
  if (statement.is_inside) return {"at work in " + last};
  return {"outside Weft, after " + last};
}

std::string describe_last_calls(const Statement& statement, std::size_t most) {
  std::vector<std::string> calls;
  for (const PastCall& call :
       std::span{statement.calls}.last(std::min(most, statement.calls.size()))) {
    calls.push_back(call.repeats == 1 ? call.name
                                      : fmt::format("{} x {}", call.name, call.repeats));
  }
  return fmt::format("{}", fmt::join(calls, ", "));
}

std::vector<int> list_silent(const Survey& survey) {
  std::vector<int> silent;
  for (int rank = 0; rank < survey.ranks; ++rank) {
    if (!std::ranges::binary_search(survey.statements, rank, {}, &Statement::rank) &&
        !std::ranges::binary_search(survey.lost, rank) &&
        !std::ranges::binary_search(survey.departed, rank))
      silent.push_back(rank);
  }
  return silent;
}

std::vector<std::string> describe_absences(const Survey& survey) {
  const std::vector<int> silent = list_silent(survey);
  std::vector<std::string> lines;
  if (!silent.empty()) {
    lines.push_back(fmt::format("no answer from {}: stopped, or out of reach", name_ranks(silent)));
  }
  if (!survey.lost.empty()) lines.push_back("lost: " + name_ranks(survey.lost));
  if (!survey.departed.empty()) {
    lines.push_back("exited after the last session: " + name_ranks(survey.departed));
  }
  list_latecomers(survey, lines);
  return lines;
}

Report describe_standing(std::string headline, const Survey& survey, std::vector<int> notable) {
  Report report{{std::move(headline)}, std::move(notable)};
  const bool has_notable = !report.ranks.empty();
  RankTable table;
  for (const Statement& statement : survey.statements) {
    for (std::string& line : describe_activity(statement))
      table.add(statement.rank, {std::move(line)});
    if (!has_notable && !is_waiting(statement)) report.ranks.push_back(statement.rank);
  }
  table.append_to(report.lines);
  for (const std::string& line : describe_absences(survey)) report.lines.push_back("  " + line);
  for (const int rank :
       std::span{report.ranks}.first(std::min(most_notable, report.ranks.size()))) {
    const Statement& one = *std::ranges::lower_bound(survey.statements, rank, {}, &Statement::rank);
    report.lines.push_back(fmt::format("  rank {} is process {} on {}; its last calls: {}", rank,
                                       one.pid, one.host,
                                       describe_last_calls(one, calls_of_notable)));
  }
  return report;
}

double longest_wait(const Survey& survey) {
  const bool do_all_wait = std::ranges::all_of(survey.statements, is_waiting);
  double longest = 0;
  for (const Statement& statement : survey.statements) {
    for (const Wait& wait : statement.waits) longest = std::max(longest, wait.seconds);
    if (do_all_wait) longest = std::max(longest, statement.polling_seconds);
  }
  return longest;
}

}  // namespace weft::impl::watch
