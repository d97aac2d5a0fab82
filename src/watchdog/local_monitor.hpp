// Collects this process's state, from the watchdog thread and from the threads that wait.
#pragma once

#include <atomic>
#include <set>

#include "progress/contexts.hpp"
#include "watchdog/clock.hpp"
#include "watchdog/collective_log.hpp"

namespace weft::impl::watchdog {

/// The ids of this process's threads.
std::set<int> list_threads();

class LocalMonitor final : public LongWaitHook {
 public:
  /// How often `look` is to be called.
  static constexpr std::chrono::milliseconds period{500};

  LocalMonitor(Contexts& contexts, CollectiveLogs& logs, Process self, int world_size)
      : contexts_{contexts}, logs_{logs}, self_{self}, world_size_{world_size} {}

  // For the program's threads.
  /// All threads so far but the caller were started by the library, and never call it for the
  /// program. Only before the watchdog thread starts.
  void take_other_threads_as_own();
  /// From now on a thread that is not waiting may end the wait of another.
  void allow_concurrent_calls() { are_calls_concurrent_ = true; }
  /// The process will begin nothing more that a peer could be waiting for.
  void note_leaving() { is_leaving_ = true; }
  /// Undoes that, and lets threads wait again.
  void note_return() {
    is_leaving_ = false;
    parker_ = nullptr;
  }
  /// So many more I/O threads have work.
  void count_io_threads(int more) { io_threads_ += more; }
  [[nodiscard]] bool has_busy_io_thread() const { return io_threads_ != 0; }
  /// Puts every other thread that is waiting in a call to sleep for good, so that the network may
  /// be closed under them.
  void park_other_threads();
  [[nodiscard]] bool has_verdict() const { return has_verdict_; }
  /// If there is a verdict, halts all work and throws it.
  void raise_any_verdict() {
    if (has_verdict_.load(std::memory_order_acquire)) [[unlikely]] {
      raise_verdict();
    }
  }
  void on_waited(const Waited& stretch, const Describe& describe) override;
  void on_long_wait(std::chrono::steady_clock::time_point began, Describe describe) override;
  void on_wait_over() noexcept override;

  // For the watchdog thread.
  void look();
  /// 0 unless, at the last look, the process had waited long enough for a survey of the job.
  /// Another wait gives another value.
  [[nodiscard]] std::uint64_t unease() const { return unease_; }
  RankState answer(const Question& question);
  /// Only the first verdict counts.
  void set_verdict(const Error& verdict);
  /// The next thread that reports a long wait raises the credit.
  void raise_credit() { is_credit_wanted_ = true; }

 private:
  struct Totals {
    std::uint64_t calls = 0;
    std::uint64_t polls = 0;
    /// All that was begun or has moved.
    std::uint64_t events = 0;
  };

  [[noreturn]] void raise_verdict();
  [[noreturn]] void park();
  void add_contexts(LongWait& wait);
  [[nodiscard]] bool can_raise_credit();
  [[nodiscard]] Totals totals() const;
  void add_waits(RankState& state);
  [[nodiscard]] bool has_other_threads_at_large(std::size_t waiting);

  Contexts& contexts_;
  CollectiveLogs& logs_;
  Process self_;
  int world_size_;
  std::atomic<bool> are_calls_concurrent_ = false;
  std::atomic<bool> is_leaving_ = false;
  std::atomic<int> io_threads_ = 0;
  /// The one thread that may still wait, or null if all may.
  std::atomic<const CallHistory*> parker_ = nullptr;
  std::atomic<bool> is_credit_wanted_ = false;
  CreditReserve credit_reserve_;
  std::set<int> library_threads_;
  std::exception_ptr verdict_;
  std::atomic<bool> has_verdict_ = false;

  // As of the last look.
  Totals totals_;
  Clock::time_point last_call_ = Clock::now();
  Clock::time_point last_look_ = last_call_;
  std::optional<Clock::time_point> polling_since_;
  std::vector<LogKey> idle_logs_;
  std::uint64_t unease_ = 0;
};

}  // namespace weft::impl::watchdog
