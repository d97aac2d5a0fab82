// What a process adds to its runtime when its job uses a network.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/poll_set.hpp"
#include "transport/card.hpp"
#include "transport/joined_network.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

class Network {
 public:
  /// Polls the transports until the condition holds, which the doorbell or a poll announces.
  using Serve = std::function<void(Condition)>;

  explicit Network(Doorbell& doorbell) : doorbell_{doorbell} {}
  virtual ~Network() = default;

  virtual JoinedNetwork& joined() = 0;
  /// How many contexts every rank has.
  [[nodiscard]] virtual int contexts() const = 0;
  /// As "tcp on eth0 (10.0.0.7)".
  [[nodiscard]] virtual std::string describe() const = 0;
  PollSet& watch() { return watch_; }

  /// For the next context, which must keep it until `leave`. Peers can reach it after a fence.
  virtual std::unique_ptr<Transport> open_transport() = 0;
  /// Whether the job's collectives go to its cards. All ranks agree.
  [[nodiscard]] virtual bool has_cards() const { return false; }
  /// For the next context, as `open_transport`. Null if the job has no cards.
  virtual std::unique_ptr<Card> open_card() { return nullptr; }

  /// Called once this rank needs nothing more from others, and no other thread polls. Serves the
  /// peers until all ranks have called it.
  void leave(const Serve& serve);
  /// The same where ranks may be lost, so that `meet` takes the place of the launcher's barrier.
  void leave_by(const std::function<void()>& meet, const Serve& serve);
  /// After either, for a network that must not be open when the process exits.
  virtual void close() {}

 private:
  virtual void finish_transfers(const Serve& /*serve*/) {}
  void report_drops();

  Doorbell& doorbell_;
  PollSet watch_{doorbell_};
};

/// Null for a job that uses no network. It is never destroyed.
inline Network* the_network = nullptr;

/// Tells the other hosts what this one has. A fence must follow before `open_network`.
void publish_host(Launcher& launcher);
/// libfabric if every host has a card or something asks for it, and else TCP. Every rank of the job
/// must call it.
std::unique_ptr<Network> open_network(Launcher& launcher, Doorbell& doorbell);

// A build without libfabric has other answers to these two.

/// Whether libfabric loads, and has a card among the devices that the settings allow.
bool fabric_offers_card(int ranks);
std::unique_ptr<Network> open_fabric(Launcher& launcher, Doorbell& doorbell, bool is_for_tcp);

}  // namespace weft::impl
