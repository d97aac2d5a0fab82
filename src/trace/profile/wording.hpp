// The sentences and tables that the text and the HTML page share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "trace/profile/findings.hpp"

namespace weft::impl::profile {

std::string spell_time(Instant time);
std::string spell_bytes(std::uint64_t bytes);
std::string spell_share(double share);
/// As in "MPI_Recv in main (solver.c:17)".
std::string spell_call(const std::string& call, const std::string& place);

/// Every text profile starts with this, as its title does.
inline constexpr std::string_view title_start = "Weft profile of ";
std::string title_of(const Findings& findings);
/// On an early end and on missing ranks.
std::vector<std::string> warnings_of(const Findings& findings);

struct TimePart {
  std::string_view label;
  Instant time = 0;
};
/// Of the time in calls: waiting, moving, polling and files.
std::array<TimePart, 4> parts_of(const Findings& findings);

std::string describe_share(const Findings& findings);
/// On nonblocking work and on files, where the job has any.
std::vector<std::string> remarks_of(const Findings& findings);

struct Table {
  std::string title;
  /// The first row is the heading. The last column is text, and the others are numbers.
  std::vector<std::vector<std::string>> rows;
};

Table table_of_late_ranks(const Findings& findings);
/// Of the first `most` of them.
Table table_of_sites(const Findings& findings, std::string_view noun, std::span<const Site> sites,
                     std::size_t most);

}  // namespace weft::impl::profile
