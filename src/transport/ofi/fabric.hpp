// libfabric as one process has joined it: the device that the ranks agreed on, and their addresses.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "transport/joined_network.hpp"
#include "transport/match_layout.hpp"
#include "transport/ofi/device.hpp"

namespace weft::impl {

class OpenDevice;

class Fabric final : public JoinedNetwork {
 public:
  struct Options {
    /// As `WEFT_DEVICES`.
    std::string devices = "auto";
    int completion_batch = 100;
    Timeouts timeouts;
    bool provider_matches = false;
    /// If empty, the first layout that the provider can hold.
    std::optional<MatchLayout::Kind> layout;
    int contexts = 1;
    bool uses_scalable_endpoints = true;
    /// The same on all ranks: see `tune_for_tcp`.
    bool is_tuned_for_tcp = true;

    static Options from_settings();
  };

  /// Every rank of the job must call it, since it fences.
  Fabric(Launcher& launcher, const ProcessTable& table, Options options);

  [[nodiscard]] const Options& options() const { return options_; }
  /// Nothing where Weft matches.
  [[nodiscard]] const std::optional<MatchLayout>& layout() const { return layout_; }

  /// How many contexts every rank has: those asked for, or all that a scalable endpoint holds.
  [[nodiscard]] int contexts() const { return options_.contexts; }
  [[nodiscard]] bool is_scalable() const { return device_.contexts > 1; }
  /// For the next context. All contexts share one device if it has a scalable endpoint.
  std::shared_ptr<OpenDevice> open_device();

  /// How many ranks of this host use this rank's device. Every rank must call it, since it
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

  /// For a rank that is about to leave: what would be a remote read or write goes in packets.
  void refuse_transfers() { refuses_transfers_ = true; }
  [[nodiscard]] bool refuses_transfers() const { return refuses_transfers_; }

 private:
  void agree_on_contexts();

  Options options_;
  std::weak_ptr<OpenDevice> shared_device_;
  std::optional<MatchLayout> layout_;
  std::atomic<bool> refuses_transfers_ = false;
};

}  // namespace weft::impl
