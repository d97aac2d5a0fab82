// What a thread reports to the watchdog about a long wait.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft::impl {

/// Names a communicator in the whole job, for good. No communicator has 0.
using LogKey = std::uint64_t;

struct WaitDescription {
  /// As in "a message from rank 1 with tag 5".
  std::string what;
  /// The communicator that the wait is on, or 0.
  LogKey log = 0;
  /// All processes that could end the wait, if that is known.
  std::optional<std::vector<int>> waits_for;
};

/// Borrows a callable that returns `WaitDescription`. It is called by the thread that waits, with
/// no context held. If the wait is in vain and can safely be given up, it may throw.
class Describe {
 public:
  Describe() = default;
  template <std::invocable Function>
    requires(!std::same_as<Function, Describe>)
  Describe(const Function& function)
      : function_{&function}, call_{[](const void* held) -> WaitDescription {
          return (*static_cast<const Function*>(held))();
        }} {}

  WaitDescription operator()() const {
    return call_ != nullptr ? call_(function_) : WaitDescription{};
  }

 private:
  const void* function_ = nullptr;
  WaitDescription (*call_)(const void*) = nullptr;
};

/// How many packets a process has sent to a peer over a network, and had from it.
struct PacketCount {
  int peer = 0;
  std::uint32_t sent = 0;
  std::uint32_t received = 0;

  bool operator==(const PacketCount&) const = default;
};

struct LongWait {
  const char* call = nullptr;
  const void* address = nullptr;
  std::chrono::steady_clock::time_point began;
  /// The same moment by the watchdog's clock, which stands still while the process is stopped.
  std::chrono::nanoseconds began_running{};
  WaitDescription awaited;
  /// How often the thread has reported this wait. It has polled between reports.
  std::uint64_t reports = 0;
  /// Nothing in the process was under way that could end a wait by itself.
  bool is_quiet = false;
  /// Changes whenever anything has happened in the process.
  std::uint64_t moves = 0;
  std::vector<PacketCount> packets;
  /// Whether more credit from this process would let a peer's send end. It is looked up once
  /// nothing has moved between two reports.
  std::optional<bool> can_raise_credit;
};

/// Hears of the waits of a program's threads.
class LongWaitHook {
 public:
  /// For each stretch of a wait that has outlasted the first few polls.
  virtual void on_waited(std::chrono::nanoseconds time) = 0;
  /// Comes a few times a second, from the first `long_enough` on. It may end the wait by throwing.
  virtual void on_long_wait(std::chrono::steady_clock::time_point began, Describe describe) = 0;
  /// Follows a wait's last `on_long_wait`.
  virtual void on_wait_over() noexcept = 0;

  static constexpr std::chrono::milliseconds long_enough{200};

 protected:
  ~LongWaitHook() = default;
};

}  // namespace weft::impl
