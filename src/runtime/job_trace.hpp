// WEFT_TRACE: makes one trace of all ranks' recordings. Only rank 0 touches the file, and all times
// are put on its clock.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "process/process.hpp"
#include "trace/trace_file.hpp"

namespace weft::impl {

[[nodiscard]] bool is_trace_wanted();

class JobTrace {
 public:
  /// Throws at once for what would keep the trace from being made.
  explicit JobTrace(Process self);

  // Both are collective.
  void begin(Communicator& world);
  void end();

 private:
  ClockReading read_job_clock();
  void tell_time(Rank asker);
  ClockReading ask_time();
  void collect(const RankTrace& own, TraceFile& file);
  void contribute(const RankTrace& own);

  /// Keeps the trace's messages from the program's receives.
  CommunicatorPtr ranks_;
  ClockReading first_reading_;
  // Rank 0's.
  std::optional<TraceFile> file_;
  Instant origin_ = 0;
};

/// Null without WEFT_TRACE. It is never destroyed.
inline JobTrace* the_trace = nullptr;

}  // namespace weft::impl
