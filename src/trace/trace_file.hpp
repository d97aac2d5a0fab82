// Writes a recording in Chrome's trace format, which Perfetto opens. A trace is `trace_opening`,
// each rank's text, and `trace_closing`.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"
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
};

/// No piece of a rank's text is longer.
inline constexpr std::size_t longest_trace_piece = 256 << 10;

std::string trace_opening();
/// Hands over the text in pieces, none of them empty.
void write_rank_trace(const RankTrace& trace, const std::function<void(std::string_view)>& take);
std::string trace_closing(int ranks, std::uint64_t dropped);

/// The file that WEFT_TRACE names. It is checked when the job starts and touched only when it ends.
class TraceFile {
 public:
  /// Throws `Errc::setting` if the file cannot be written, or holds something other than a trace.
  explicit TraceFile(const std::string& path);

  /// The first call replaces what the file held. After a failure it does nothing.
  void append(std::string_view text);
  /// Why the file is not whole, or empty.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  /// Absolute, since the program may change its directory.
  std::string path_;
  FileDescriptor file_;
  std::string failure_;
};

}  // namespace weft::impl
