// What both network transports share: how a process finds its device, and what it does about peers
// that it cannot reach or trust.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "base/running_time.hpp"
#include "base/socket.hpp"
#include "process/launcher.hpp"
#include "process/process_table.hpp"
#include "transport/choice.hpp"

namespace weft::impl {

/// Equal for processes that reach each other by loopback.
std::string own_network_stack();
/// For a host's first rank.
Host describe_own_host(const Launcher& launcher, std::vector<Device> devices);
/// What the hosts have in common, which have published theirs under `name` before the last fence.
/// Every rank must call it, since it may fence.
Host merge_published_hosts(Launcher& launcher, std::string name);

/// After a failure of the network, waits for the error of a lost rank. If `peer` (or without one,
/// any rank) has died, the watchdog or the launcher is about to say so, and can say more. Null if
/// neither does within a second.
std::exception_ptr await_loss(std::optional<Process> peer = {});

class JoinedNetwork {
 public:
  struct Timeouts {
    static Timeouts from_settings();
    /// How long a peer may be silent that is not known to be out of reach.
    [[nodiscard]] std::chrono::seconds longest_silence() const { return std::max(connect, host); }

    std::chrono::seconds connect{20};
    std::chrono::seconds host{0};
  };

  /// The table must have the job already. The processes of a job that is added later can be reached
  /// from then on.
  JoinedNetwork(Launcher& launcher, const ProcessTable& table, Timeouts timeouts)
      : launcher_{launcher}, processes_{table}, timeouts_{timeouts} {}
  virtual ~JoinedNetwork() = default;

  /// Takes one of this rank's devices on the hosts' best network. `names` is as `WEFT_DEVICES`.
  void choose(const std::vector<Device>& devices, std::string_view names, const Host& all);

  /// A TCP port, whose address peers can look up under this key after the next fence.
  virtual Socket listen(const std::string& key);
  /// How many processes may send to this one. The same on all.
  [[nodiscard]] virtual int count_senders() const { return launcher_.size(); }

  [[nodiscard]] Launcher& launcher() const { return launcher_; }
  [[nodiscard]] const ProcessTable& processes() const { return processes_; }
  [[nodiscard]] ProcessName own_name() const { return processes_.name_of(launcher_.self()); }
  [[nodiscard]] const Timeouts& timeouts() const { return timeouts_; }
  [[nodiscard]] const Device& device() const { return device_; }
  /// Whether the hosts have no network in common.
  [[nodiscard]] bool is_routed() const { return is_routed_; }

  // During start-up all ranks are in the library, so one that never answers cannot be reached.
  // Later it may just be computing.
  void begin_start_up() { is_starting_ = true; }
  void end_start_up() { is_starting_ = false; }
  [[nodiscard]] bool is_starting() const { return is_starting_; }
  /// This rank needs nothing more. Peers may now go, and no new peer is looked up.
  void begin_leaving() { is_leaving_ = true; }
  [[nodiscard]] bool is_leaving() const { return is_leaving_; }
  /// Peers may go from now on. A later session may still call those that have not.
  void end_leaving() {
    has_left_ = true;
    is_leaving_ = false;
  }

  /// Messages may have been lost, to `peer` or to anyone. Ends the job with this cause, unless this
  /// rank is leaving or a lost rank explains the failure.
  virtual void give_up(std::string_view cause, std::optional<Process> peer = {}) const;

  /// A peer that has not answered a first message.
  struct Silence {
    Process peer;
    std::string_view description;
    /// A multiple of the connect timeout.
    std::chrono::seconds waited;
    /// The `errno` of a TCP connection to its port, or 0 if its kernel has accepted one.
    int error;
  };
  /// Gives up, or warns once.
  void judge(const Silence& silence);

  /// Counts what was not to be trusted, in any context, and logs the first.
  void count_dropped(std::uint64_t count, std::string_view what);
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 protected:
  Device device_;
  bool is_routed_ = false;

 private:
  Launcher& launcher_;
  const ProcessTable& processes_;
  Timeouts timeouts_;
  std::string all_devices_;
  std::atomic<bool> is_starting_ = false;
  std::atomic<bool> is_leaving_ = false;
  std::atomic<bool> has_left_ = false;
  std::atomic<bool> has_warned_of_silence_ = false;
  std::atomic<std::uint64_t> dropped_ = 0;
};

/// Ends a start-up in which nothing arrives at all, as for a rank that only waits to be called.
class StartUpLimit {
 public:
  void after_poll(const JoinedNetwork& network, bool has_moved) {
    if (network.is_starting()) [[unlikely]] {
      check(network, has_moved);
    }
  }

 private:
  void check(const JoinedNetwork& network, bool has_moved);

  std::optional<RunningTime> silence_;
};

}  // namespace weft::impl
