// The collective logs of all of a process's communicators. Any thread may call these.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "watchdog/collective_log.hpp"

namespace weft::impl::watchdog {

class CollectiveLogs {
 public:
  /// Among the communicator's `size` ranks, exactly one must be the first.
  CollectiveLog& open(LogKey key, const CallSite& maker, int size, bool is_first);
  /// For a log whose communicator was freed. The log is kept for a while, for reports.
  void retire(CollectiveLog& log);

  /// Closes all but `spared`, and returns this process's share of a sum that is 0 over the job if
  /// all ranks have agreed on every collective of every communicator.
  std::uint64_t close_all(const CollectiveLog& spared, const CallSite& call);

  [[nodiscard]] std::vector<CollectiveLogCopy> answer(const Question& question) const;
  /// The logs with a collective open behind a request, and none ended in the last `looks` calls.
  std::vector<LogKey> look_for_idle(int looks);

 private:
  struct Kept {
    std::unique_ptr<CollectiveLog> log;
    /// The weights add up to 0 over the communicator's ranks.
    std::uint64_t weight = 0;
    bool is_retired = false;
    std::uint64_t ended_at_last_look = 0;
    int idle_looks = 0;
  };

  static std::uint64_t share_of(const Kept& kept);

  mutable std::mutex mutex_;
  std::unordered_map<LogKey, Kept> kept_;
  /// Oldest first.
  std::deque<LogKey> retired_;
  /// The sum of the shares of logs that are no longer kept.
  std::uint64_t forgotten_shares_ = 0;
};

}  // namespace weft::impl::watchdog
