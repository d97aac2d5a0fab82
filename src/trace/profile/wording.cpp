#include "trace/profile/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft::impl::profile {
namespace {

/// To three digits, and never with an exponent.
std::string with_unit(double amount, std::string_view unit) {
  return fmt::format("{:.{}f} {}", amount, amount < 10 ? 2 : amount < 100 ? 1 : 0, unit);
}

}  // namespace

std::string spell_time(Instant time) {
  if (time == 0) return "0";
  const auto amount = static_cast<double>(time);
  if (amount >= 1e9) return with_unit(amount / 1e9, "s");
  return amount >= 1e6 ? with_unit(amount / 1e6, "ms") : with_unit(amount / 1e3, "us");
}

std::string spell_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return bytes == 0 ? "0" : fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  for (const char* const unit : {"KiB", "MiB", "GiB"}) {
    if (amount < 1024) return with_unit(amount, unit);
    amount /= 1024;
  }
  return with_unit(amount, "TiB");
}

std::string spell_share(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string spell_call(const std::string& call, const std::string& place) {
  return place.empty() ? call : fmt::format("{} in {}", call, place);
}

std::string title_of(const Findings& findings) {
  return fmt::format("{}{} rank{} over {}", title_start, findings.ranks,
                     findings.ranks == 1 ? "" : "s", spell_time(findings.summary.longest_run));
}

std::vector<std::string> warnings_of(const Findings& findings) {
  std::vector<std::string> warnings;
  if (!findings.ended_by.empty()) {
    warnings.push_back(fmt::format(
        "The job was ended by {}. Calls that had not returned are included.", findings.ended_by));
  }
  if (findings.missing_ranks != 0) {
    warnings.push_back(fmt::format("{} of the ranks did not answer, and {} left out.",
                                   findings.missing_ranks,
                                   findings.missing_ranks == 1 ? "is" : "are"));
  }
  return warnings;
}

std::array<TimePart, 4> parts_of(const Findings& findings) {
  return {{{"waiting for a late rank", findings.late},
           {"moving data", findings.moving},
           {"tests and probes", findings.polling},
           {"file I/O", findings.in_files}}};
}

std::string describe_share(const Findings& findings) {
  return fmt::format("Communication takes {} of the time: {} of {}, summed over the ranks.",
                     spell_share(findings.share_of(findings.in_calls)),
                     spell_time(findings.in_calls), spell_time(findings.run));
}

std::vector<std::string> remarks_of(const Findings& findings) {
  std::vector<std::string> remarks;
  if (const std::optional<double> hidden = findings.hidden_share()) {
    remarks.push_back(fmt::format(
        "Nonblocking work: {} hidden, with {} beside the program and {} in starts, tests and "
        "waits.",
        spell_share(*hidden), spell_time(findings.hidden), spell_time(findings.exposed)));
  }
  const Counters& counters = findings.summary.counters;
  if (counters[Total::storage_accesses] != 0) {
    remarks.push_back(fmt::format("File I/O: {} read and {} written, in {} pieces that took {}.",
                                  spell_bytes(counters[Total::storage_read_bytes]),
                                  spell_bytes(counters[Total::storage_written_bytes]),
                                  counters[Total::storage_accesses],
                                  spell_time(static_cast<Instant>(counters[Total::storage_time]))));
  }
  return remarks;
}

Table table_of_late_ranks(const Findings& findings) {
  Table table{"Late ranks", {{"rank", "late by", "others waited in"}}};
  for (const LateRank& late : findings.late_ranks) {
    table.rows.push_back(
        {std::to_string(late.rank), spell_time(late.late_by), spell_call(late.call, late.place)});
  }
  return table;
}

Table table_of_sites(const Findings& findings, std::string_view noun, std::span<const Site> sites,
                     std::size_t most) {
  Table table{fmt::format("By {}", noun),
              {{"share", "time", "waiting", "calls", "bytes", std::string{noun}}}};
  if (sites.size() > most) table.title += fmt::format(", the first {} of {}", most, sites.size());
  for (const Site& site : sites.first(std::min(most, sites.size()))) {
    table.rows.push_back({spell_share(findings.share_of(site.time)), spell_time(site.time),
                          spell_time(site.late), std::to_string(site.calls),
                          spell_bytes(site.bytes), spell_call(site.call, site.place)});
  }
  return table;
}

}  // namespace weft::impl::profile
