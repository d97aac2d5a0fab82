#include "watchdog/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace weft::impl::watchdog {
namespace {

constexpr std::size_t most_ranges = 8;
constexpr std::size_t most_rows = 32;

}  // namespace

std::string name_ranks(std::span<const int> ranks) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, end = 0; first < ranks.size(); first = end) {
    if (ranges.size() == most_ranges) {
      return fmt::format("ranks {},... ({} in all)", fmt::join(ranges, ","), ranks.size());
    }
    for (end = first + 1; end < ranks.size() && ranks[end] == ranks[end - 1] + 1;) ++end;
    ranges.push_back(end - first == 1 ? fmt::format("{}", ranks[first])
                                      : fmt::format("{}-{}", ranks[first], ranks[end - 1]));
  }
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", fmt::join(ranges, ","));
}

std::string call_from(const std::string& call, const std::string& site) {
  return site.empty() ? call : fmt::format("{} from {}", call, site);
}

void RankTable::add(int rank, std::vector<std::string> cells) {
  const auto row = std::ranges::find(rows_, cells, &Row::cells);
  if (row != rows_.end()) {
    if (row->ranks.back() != rank) row->ranks.push_back(rank);
  } else if (rows_.size() < most_rows) {
    rows_.push_back({std::move(cells), {rank}});
  } else {
    ++left_out_;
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

}  // namespace weft::impl::watchdog
