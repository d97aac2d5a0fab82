// Writes a recording in Chrome's trace format, which Perfetto opens. A trace is `trace_opening`,
// each rank's text, and `trace_closing`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "trace/output_file.hpp"
#include "trace/recorder.hpp"

namespace weft::impl {

/// At `local` on this rank's clock, the job's clock read `job`, give or take `error`.
struct ClockReading {
  Instant local = 0;
  Instant job = 0;
  Instant error = 0;
};

/// Two readings correct for a clock's rate as well as for its origin.
struct JobClock {
  ClockReading first;
  ClockReading last;

  [[nodiscard]] Instant at(Instant local) const;
};

struct RankTrace {
  int rank = 0;
  int ranks = 1;
  std::string host;
  JobClock clock;
  Recording recording;
  /// Where the calls were made, in words.
  std::map<const void*, std::string> sites;
};

/// No piece of a rank's text is longer.
inline constexpr std::size_t longest_trace_piece = 256 << 10;

std::string trace_opening();
/// Hands over the text in pieces, none of them empty.
void write_rank_trace(const RankTrace& trace, const std::function<void(std::string_view)>& take);
std::string trace_closing(int ranks, std::uint64_t dropped);

/// Throws as `OutputFile` does.
OutputFile open_trace_file(const std::string& path);

}  // namespace weft::impl
