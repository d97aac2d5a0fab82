#include "watchdog/stall_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "watchdog/table.hpp"

namespace weft::impl::watchdog {
namespace {

constexpr std::size_t most_notable = 4;
constexpr std::size_t calls_of_notable = 6;

/// For each communicator on which some rank has waited, who has not called its latest collective.
void list_latecomers(const Snapshot& snapshot, std::vector<std::string>& lines) {
  std::map<LogKey, const CollectiveLogCopy*> foremost;
  for (const RankState& state : snapshot.states) {
    for (const LogKey key : state.open_logs) {
      const CollectiveLogCopy* const own = log_in(state, key);
      if (own == nullptr) continue;
      const CollectiveLogCopy*& ahead = foremost[key];
      if (ahead == nullptr || own->count > ahead->count) ahead = own;
    }
  }
  for (const auto& [key, ahead] : foremost) {
    std::vector<int> late;
    for (const RankState& state : snapshot.states) {
      const CollectiveLogCopy* const own = log_in(state, key);
      if (own != nullptr && own->count < ahead->count) late.push_back(state.rank);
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

std::vector<std::string> describe_activity(const RankState& state) {
  std::vector<std::string> lines;
  lines.reserve(state.waits.size());
  for (const Wait& wait : state.waits) {
    lines.push_back(fmt::format("waiting in {}{}{}", call_from(wait.call.name, wait.call.site),
                                wait.what.empty() ? "" : " for ", wait.what));
  }
  if (!lines.empty()) return lines;
  if (state.calls.empty()) return {"no call so far"};
  const std::string last = call_from(state.calls.back().name, state.calls.back().site);
  if (state.polling_seconds > 0) return {"testing in vain, last in " + last};
  if (state.is_inside) return {"at work in " + last};
  return {"outside Weft, after " + last};
}

std::string describe_last_calls(const RankState& state, std::size_t most) {
  std::vector<std::string> calls;
  for (const PastCall& call : std::span{state.calls}.last(std::min(most, state.calls.size()))) {
    calls.push_back(call.repeats == 1 ? call.name
                                      : fmt::format("{} x {}", call.name, call.repeats));
  }
  return fmt::format("{}", fmt::join(calls, ", "));
}

std::vector<int> list_silent(const Snapshot& snapshot) {
  std::vector<int> silent;
  for (int rank = 0; rank < snapshot.ranks; ++rank) {
    if (!std::ranges::binary_search(snapshot.states, rank, {}, &RankState::rank) &&
        !std::ranges::binary_search(snapshot.lost, rank) &&
        !std::ranges::binary_search(snapshot.departed, rank))
      silent.push_back(rank);
  }
  return silent;
}

std::vector<std::string> describe_absences(const Snapshot& snapshot) {
  const std::vector<int> silent = list_silent(snapshot);
  std::vector<std::string> lines;
  if (!silent.empty()) {
    lines.push_back(fmt::format("no answer from {}: stopped, or out of reach", name_ranks(silent)));
  }
  if (!snapshot.lost.empty()) lines.push_back("lost: " + name_ranks(snapshot.lost));
  if (!snapshot.departed.empty()) {
    lines.push_back("exited after the last session: " + name_ranks(snapshot.departed));
  }
  list_latecomers(snapshot, lines);
  return lines;
}

Report describe_stall(std::string headline, const Snapshot& snapshot, std::vector<int> notable) {
  Report report{{std::move(headline)}, std::move(notable)};
  const bool has_notable = !report.ranks.empty();
  RankTable table;
  for (const RankState& state : snapshot.states) {
    for (std::string& line : describe_activity(state)) table.add(state.rank, {std::move(line)});
    if (!has_notable && !is_waiting(state)) report.ranks.push_back(state.rank);
  }
  table.append_to(report.lines);
  for (const std::string& line : describe_absences(snapshot)) report.lines.push_back("  " + line);
  for (const int rank :
       std::span{report.ranks}.first(std::min(most_notable, report.ranks.size()))) {
    const RankState& one = *std::ranges::lower_bound(snapshot.states, rank, {}, &RankState::rank);
    report.lines.push_back(fmt::format("  rank {} is process {} on {}; its last calls: {}", rank,
                                       one.pid, one.host,
                                       describe_last_calls(one, calls_of_notable)));
  }
  return report;
}

double longest_wait(const Snapshot& snapshot) {
  const bool do_all_wait = std::ranges::all_of(snapshot.states, is_waiting);
  double longest = 0;
  for (const RankState& state : snapshot.states) {
    for (const Wait& wait : state.waits) longest = std::max(longest, wait.seconds);
    if (do_all_wait) longest = std::max(longest, state.polling_seconds);
  }
  return longest;
}

}  // namespace weft::impl::watchdog
