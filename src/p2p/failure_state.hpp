// Whether a communicator has lost a member or has been revoked. One that has stays so, and the
// others are not affected. Any thread may ask, which takes no lock unless there is news.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

#include "process/process_table.hpp"

namespace weft::impl {

class FailureState {
 public:
  /// From now on it fails if one of these is lost, or if the communicator of this key is revoked.
  /// The group must last until the next call.
  void watch(const Group& members, CommunicatorKey key);
  [[nodiscard]] CommunicatorKey key() const { return key_; }
  /// For a communicator whose ranks have not agreed on it.
  void set(std::exception_ptr error);

  /// Null until it has failed. From then on each collective fails with this.
  [[nodiscard]] std::exception_ptr error() const {
    return count_failures() != sound_at_.load(std::memory_order_relaxed) ? look() : nullptr;
  }
  void require_none() const {
    if (count_failures() != sound_at_.load(std::memory_order_relaxed)) [[unlikely]] {
      throw_any();
    }
  }
  /// On a revoked communicator, messages fail as well as collectives.
  [[nodiscard]] bool is_revoked() const {
    if (processes().count_revocations() == 0) [[likely]] {
      return false;
    }
    return processes().count_revocations() != unrevoked_at_.load(std::memory_order_relaxed) &&
           look_for_revocation();
  }

  /// How many of the process's losses no longer disturb wildcard receives here.
  std::atomic<std::size_t> acknowledged = 0;
  /// Set for MPI, where a loss disturbs them until the program acknowledges it. Otherwise reporting
  /// one error acknowledges the loss.
  std::atomic<bool> needs_acknowledgement = false;

 private:
  [[gnu::cold]] std::exception_ptr look() const;
  [[gnu::cold]] void throw_any() const;
  [[gnu::cold]] bool look_for_revocation() const;

  /// The counts of failures and of revocations at which this one was last found unaffected.
  mutable std::atomic<std::size_t> sound_at_ = 0;
  mutable std::atomic<std::size_t> unrevoked_at_ = 0;
  std::atomic<CommunicatorKey> key_ = 0;

  mutable std::mutex mutex_;
  const Group* members_ = nullptr;
  mutable std::exception_ptr error_;
};

}  // namespace weft::impl
