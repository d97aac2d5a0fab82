// The processes that have exited without leaving the job, at a time when they were free to: after
// their last session. Unlike a loss, a departure fails nothing. Any thread may call these.
#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "process/process.hpp"

namespace weft::impl {

class Departures {
 public:
  void record(Process process) {
    const std::lock_guard lock{mutex_};
    processes_.insert(process);
  }
  [[nodiscard]] bool contains(Process process) const {
    const std::lock_guard lock{mutex_};
    return processes_.contains(process);
  }
  [[nodiscard]] std::size_t count() const {
    const std::lock_guard lock{mutex_};
    return processes_.size();
  }
  /// Ascending.
  [[nodiscard]] std::vector<int> list() const {
    const std::lock_guard lock{mutex_};
    return {processes_.begin(), processes_.end()};
  }

 private:
  mutable std::mutex mutex_;
  std::set<int> processes_;
};

/// Never destroyed, since the watchdog's thread may run while the process exits.
inline Departures& departures() {
  static auto& all = *new Departures;
  return all;
}

}  // namespace weft::impl
