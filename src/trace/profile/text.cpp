#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "trace/profile/formats.hpp"

namespace weft::impl::profile {
namespace {

constexpr std::size_t most_text_rows = 10;
constexpr std::size_t text_width = 100;

std::string in_columns(const Table& table) {
  if (table.rows.size() == 1) return "";
  std::vector<std::size_t> widths(table.rows.front().size() - 1);
  for (const auto& row : table.rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text = fmt::format("\n{}\n", table.title);
  for (const auto& row : table.rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    }
    text += fmt::format("  {}\n", printable(row.back()));
  }
  return text;
}

std::string as_item(const std::string& sentences) {
  std::string text;
  std::string line = "  -";
  for (const std::string_view word : split(sentences, " ")) {
    if (line.size() + 1 + word.size() > text_width) text += std::exchange(line, "   ") + '\n';
    line += ' ' + printable(word);
  }
  return text + line + '\n';
}

}  // namespace

std::string as_text(const Findings& findings) {
  std::string text = title_of(findings) + '\n';
  for (const std::string& warning : warnings_of(findings)) text += printable(warning) + '\n';
  text += fmt::format("\n{}\n", describe_share(findings));
  for (const auto& [label, time] : parts_of(findings)) {
    if (time == 0) continue;
    text += fmt::format("  {:>6}  {:>8}  {}\n", spell_share(findings.share_of(time)),
                        spell_time(time), label);
  }
  for (const std::string& remark : remarks_of(findings)) text += remark + '\n';
  text += in_columns(table_of_late_ranks(findings));
  text += in_columns(table_of_sites(findings, "call", findings.calls, most_text_rows));
  text += in_columns(table_of_sites(findings, "call site", findings.summary.sites, most_text_rows));
  text += "\nWhat would help\n";
  for (const std::string& tip : findings.advice) text += as_item(tip);
  return text;
}

}  // namespace weft::impl::profile
