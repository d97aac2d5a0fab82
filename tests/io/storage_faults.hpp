// Makes this process's storage misbehave. The program defines the system's file functions, which
// the library then calls in their place.
#pragma once

#include <atomic>

namespace weft::test {

struct StorageFaults {
  void reset();

  /// Reads and writes are cut short or interrupted, in turns.
  std::atomic<bool> is_choppy = false;
  /// Writes wait until this is false.
  std::atomic<bool> is_stuck = false;
  /// Locks succeed, but no other process sees them.
  std::atomic<bool> has_local_locks = false;
  // Each is an `errno`, or 0.
  std::atomic<int> read_error = 0;
  std::atomic<int> write_error = 0;
  std::atomic<int> sync_error = 0;
  std::atomic<int> lock_error = 0;
  std::atomic<int> allocate_error = 0;
  /// Of the descriptor that was last written to.
  std::atomic<int> close_error = 0;

  // How many calls have begun.
  std::atomic<int> reads = 0;
  std::atomic<int> writes = 0;
  std::atomic<int> syncs = 0;
  /// Reads and writes outside the range that this process had locked.
  std::atomic<int> unlocked = 0;
};

extern StorageFaults faults;

}  // namespace weft::test
