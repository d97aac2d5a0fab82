// WEFT_TRACE in a job that runs to its end: puts all times on rank 0's clock, and brings it the
// ranks' recordings as messages.
#pragma once

#include "comm/communicator.hpp"
#include "watchdog/records.hpp"

namespace weft::impl {

/// All of this is collective.
class JobTrace {
 public:
  explicit JobTrace(Communicator& world);

  ClockReading read_job_clock();
  void write(watchdog::Records& records);

 private:
  void tell_time(Rank asker);
  ClockReading ask_time();
  std::uint64_t fetch(Rank rank, const watchdog::Records::Take& take);
  void contribute(const RankTrace& own);

  /// Keeps the trace's messages from the program's receives.
  CommunicatorPtr ranks_;
  /// Rank 0's.
  Instant origin_ = instant_now();
};

}  // namespace weft::impl
