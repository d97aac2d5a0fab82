// A job's network as one process has joined it: the device that the ranks agreed on, their
// addresses, and what happens when one of them is lost.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/backoff.hpp"
#include "base/doorbell.hpp"
#include "process/launcher.hpp"
#include "process/process_table.hpp"
#include "transport/match_layout.hpp"
#include "transport/ofi/device.hpp"

namespace weft::impl {

class OpenDevice;

/// After a failure of the network, waits for the error of a lost rank. If `peer` (or without one,
/// any rank) has died, the watchdog or the launcher is about to say so, and can say more. Null if
/// neither does within a second.
std::exception_ptr await_loss(std::optional<Process> peer = {});

class Fabric {
 public:
  struct Options {
    /// As `WEFT_DEVICES`.
    std::string devices = "auto";
    int completion_batch = 100;
    std::chrono::seconds connect_timeout{20};
    std::chrono::seconds host_timeout{0};
    bool provider_matches = false;
    /// If empty, the first layout that the provider can hold.
    std::optional<MatchLayout::Kind> layout;
    int contexts = 1;
    bool uses_scalable_endpoints = true;

    static Options from_settings();
    /// How long a peer may be silent that is not known to be out of reach.
    [[nodiscard]] std::chrono::seconds longest_silence() const {
      return std::max(connect_timeout, host_timeout);
    }
  };

  /// Every rank of the job must call it, since it fences. The table must have the job already.
  /// The processes of a job that is added later can be reached from then on.
  Fabric(Launcher& launcher, const ProcessTable& table, Options options);

  [[nodiscard]] Launcher& launcher() const { return launcher_; }
  [[nodiscard]] const ProcessTable& processes() const { return processes_; }
  [[nodiscard]] ProcessName own_name() const { return processes_.name_of(launcher_.self()); }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Device& device() const { return device_; }
  /// Nothing where Weft matches.
  [[nodiscard]] const std::optional<MatchLayout>& layout() const { return layout_; }

  /// How many contexts every rank has: those asked for, or all that a scalable endpoint holds.
  [[nodiscard]] int contexts() const { return options_.contexts; }
  [[nodiscard]] bool is_scalable() const { return device_.contexts > 1; }
  /// For the next context. All contexts share one device if it has a scalable endpoint.
  std::shared_ptr<OpenDevice> open_device();

  /// How many ranks of this real host use this rank's device. Every rank must call it, since it
  /// fences.
  [[nodiscard]] int count_ranks_on_device() const;

  /// The context that publishes the endpoint name by which this context is reached.
  [[nodiscard]] int publisher_of(int context) const {
    return is_scalable() ? contexts() - 1 : context;
  }
  /// Peers can look the name up after the next fence.
  void publish_endpoint(int context, std::string_view name);
  struct Listing {
    std::string endpoint;
    /// Describes the peer's device, for error messages.
    std::string description;
  };
  [[nodiscard]] Listing look_up(Process peer, int context) const;

  // During start-up all ranks are in the library, so one that never answers cannot be reached.
  // Later it may just be computing.
  void begin_start_up() { is_starting_ = true; }
  void end_start_up() { is_starting_ = false; }
  [[nodiscard]] bool is_starting() const { return is_starting_; }

  /// For a rank that needs nothing more. Returns once every rank has called it, and until then has
  /// `serve` poll. The doorbell rings when its condition holds.
  void leave(Doorbell& doorbell, const std::function<void(Condition)>& serve);
  /// Peers may now go, and no new peer is looked up.
  [[nodiscard]] bool is_leaving() const { return is_leaving_; }
  /// For a rank that is about to leave: what would be a remote read or write goes in packets.
  void refuse_transfers() { refuses_transfers_ = true; }
  [[nodiscard]] bool refuses_transfers() const { return refuses_transfers_; }

  /// Messages may have been lost, to `peer` or to anyone. Ends the job with this cause, unless this
  /// rank is leaving or a lost rank explains the failure.
  void give_up(std::string_view cause, std::optional<Process> peer = {}) const;

  /// Frames and packets that were not to be trusted, in all contexts.
  std::atomic<std::uint64_t> dropped = 0;

 private:
  void agree_on_contexts();

  Launcher& launcher_;
  const ProcessTable& processes_;
  Options options_;
  Device device_;
  std::weak_ptr<OpenDevice> shared_device_;
  std::optional<MatchLayout> layout_;
  std::string all_devices_;
  std::atomic<bool> is_starting_ = false;
  std::atomic<bool> is_leaving_ = false;
  std::atomic<bool> refuses_transfers_ = false;
};

}  // namespace weft::impl
