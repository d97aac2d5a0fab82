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
  /// It will be given up at some time, and so is in no deadlock.
  bool has_limit = false;
};

/// Who holds a wait up, for the profile.
struct Holdup {
  static constexpr int unknown = -1;

  /// The data is on its way, so nobody is late however long it takes.
  static constexpr Holdup none() { return {unknown, std::chrono::years{1}}; }
  /// A process that may first have to copy so many bytes, at 2 GB/s or more.
  static constexpr Holdup after_copy(int process, std::size_t bytes) {
    return {process, std::chrono::nanoseconds{bytes / 2}};
  }

  int process = unknown;
  /// How long nothing may move before that process counts as late.
  std::chrono::nanoseconds grace = std::chrono::milliseconds{1};
};

/// Joins the two callables that a `Describe` can borrow. The second returns a `Holdup`, often and
/// with no context held, so it must be quick.
template <class InFull, class InShort>
struct Described {
  WaitDescription operator()() const { return in_full(); }

  InFull in_full;
  InShort holdup;
};
template <class InFull, class InShort>
Described(InFull, InShort) -> Described<InFull, InShort>;

/// Borrows a callable that returns `WaitDescription`. It is called by the thread that waits, with
/// no context held. If the wait is in vain and can safely be given up, it may throw.
class Describe {
 public:
  Describe() = default;
  template <std::invocable Function>
    requires(!std::same_as<Function, Describe>)
  Describe(const Function& function) : function_{&function}, calls_{&calls_of<Function>} {}

  WaitDescription operator()() const {
    return calls_ != nullptr ? calls_->in_full(function_) : WaitDescription{};
  }
  [[nodiscard]] Holdup holdup() const {
    return calls_ != nullptr ? calls_->holdup(function_) : Holdup{};
  }

 private:
  struct Calls {
    WaitDescription (*in_full)(const void*);
    Holdup (*holdup)(const void*);
  };

  template <class Function>
  static Holdup holdup_in([[maybe_unused]] const void* held) {
    if constexpr (requires { &Function::holdup; }) {
      return static_cast<const Function*>(held)->holdup();
    } else {
      return {};
    }
  }
  template <class Function>
  static constexpr Calls calls_of{
      [](const void* held) -> WaitDescription { return (*static_cast<const Function*>(held))(); },
      holdup_in<Function>};

  const void* function_ = nullptr;
  const Calls* calls_ = nullptr;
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

struct Waited {
  std::chrono::nanoseconds time{};
  std::chrono::steady_clock::time_point end;
  /// The wait has found no work since then.
  std::chrono::steady_clock::time_point idle_since;
};

/// Hears of the waits of a program's threads.
class LongWaitHook {
 public:
  /// For each stretch of a wait that has outlasted the first few polls.
  virtual void on_waited(const Waited& stretch, const Describe& describe) = 0;
  /// Comes a few times a second, from the first `long_enough` on. It may end the wait by throwing.
  virtual void on_long_wait(std::chrono::steady_clock::time_point began, Describe describe) = 0;
  /// Follows a wait's last `on_long_wait`.
  virtual void on_wait_over() noexcept = 0;

  static constexpr std::chrono::milliseconds long_enough{200};

 protected:
  ~LongWaitHook() = default;
};

}  // namespace weft::impl
