#include "watchdog/report.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "watchdog/mismatch.hpp"

namespace weft::impl::watchdog {
namespace {

constexpr std::size_t most_rows = 32;
constexpr std::size_t calls_of_notable = 6;

/// Who has not called the latest collective of a communicator on which some rank has waited.
void list_latecomers(std::span<const LogGroup> groups, std::vector<std::string>& lines) {
  const CollectiveLogCopy* ahead = nullptr;
  for (const LogGroup& group : groups) {
    if (group.is_open && (ahead == nullptr || group.log.count > ahead->count)) ahead = &group.log;
  }
  if (ahead == nullptr || ahead->stretches.empty()) return;
  RankSet late;
  for (const LogGroup& group : groups) {
    if (group.log.count < ahead->count) late.add(group.ranks);
  }
  if (late.empty()) return;
  lines.push_back(fmt::format("{} {} not arrived at collective {} on {}, {}", name_ranks(late),
                              late.count == 1 ? "has" : "have", ahead->count, ahead->name,
                              ahead->stretches.front().call));
}

}  // namespace

std::string call_name(const char* name) {
  if (name == nullptr) return "a call";
  const std::string_view text{name};
  return text.starts_with("MPI") || text.starts_with('(') ? name : fmt::format("weft::{}", text);
}

std::string call_from(const std::string& call, const std::string& site) {
  return site.empty() ? call : fmt::format("{} from {}", call, site);
}

void RankTable::add(const RankSet& ranks, std::vector<std::string> cells) {
  const auto row = std::ranges::find(rows_, cells, &Row::cells);
  if (row != rows_.end()) {
    row->ranks.add(ranks);
  } else if (rows_.size() < most_rows) {
    rows_.push_back({std::move(cells), ranks});
  } else {
    left_out_ += ranks.count;
  }
}

void RankTable::append_to(std::vector<std::string>& lines) const {
  std::vector<std::vector<std::string>> grid;
  std::vector<std::size_t> widths;
  for (const Row& row : rows_) {
    std::vector<std::string>& cells = grid.emplace_back(row.cells);
    cells.insert(cells.begin(), name_ranks(row.ranks));
    while (cells.back().empty()) cells.pop_back();
    widths.resize(std::max(widths.size(), cells.size()));
    // A row's last cell may run on.
    for (std::size_t column = 0; column + 1 < cells.size(); ++column) {
      widths[column] = std::max(widths[column], cells[column].size());
    }
  }
  for (const std::vector<std::string>& cells : grid) {
    std::string& line = lines.emplace_back();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      line += fmt::format("  {:{}}", cells[column], column + 1 < cells.size() ? widths[column] : 0);
    }
  }
  if (left_out_ != 0)
    lines.push_back(fmt::format("  and {} more; weft status lists all", left_out_));
}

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

std::vector<std::string> describe_absences(const Snapshot& snapshot) {
  std::vector<std::string> lines;
  if (const RankSet& silent = snapshot.summary.silent; !silent.empty()) {
    lines.push_back(fmt::format("no answer from {}: stopped, or out of reach", name_ranks(silent)));
  }
  if (!snapshot.lost.empty()) lines.push_back("lost: " + name_ranks(RankSet::of(snapshot.lost)));
  if (!snapshot.departed.empty()) {
    lines.push_back("exited after the last session: " + name_ranks(RankSet::of(snapshot.departed)));
  }
  for (const std::span<const LogGroup> groups : by_communicator(snapshot.summary.logs)) {
    list_latecomers(groups, lines);
  }
  return lines;
}

Report describe_stall(std::string headline, const Snapshot& snapshot,
                      std::span<const RankState> notable) {
  Report report{{std::move(headline)}};
  std::vector<RankActivity> activities = snapshot.summary.activities;
  std::ranges::stable_sort(activities, {}, [](const auto& one) { return one.ranks.first(); });
  RankTable table;
  for (const RankActivity& activity : activities) table.add(activity.ranks, {activity.text});
  table.count_left_out(snapshot.summary.other_activities);
  table.append_to(report.lines);
  for (const std::string& line : describe_absences(snapshot)) report.lines.push_back("  " + line);
  for (const RankState& one : notable) {
    report.ranks.push_back(one.rank);
    report.lines.push_back(fmt::format("  rank {} is process {} on {}; its last calls: {}",
                                       one.rank, one.pid, one.host,
                                       describe_last_calls(one, calls_of_notable)));
  }
  return report;
}

}  // namespace weft::impl::watchdog
