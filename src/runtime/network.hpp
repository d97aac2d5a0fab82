// What a process adds to its runtime when its job uses a network.
#pragma once

#include <memory>
#include <string>

#include "base/poll_set.hpp"
#include "process/launcher.hpp"
#include "progress/context.hpp"

namespace weft::impl {

class Network {
 public:
  virtual ~Network() = default;

  /// How many contexts every rank has.
  [[nodiscard]] virtual int contexts() const = 0;
  /// Empty for a device that has no IP address.
  [[nodiscard]] virtual std::string address() const = 0;
  [[nodiscard]] virtual std::string describe() const = 0;
  virtual PollSet& watch() = 0;

  /// For the next context, which must keep it for good. Peers can reach it after a fence.
  virtual std::unique_ptr<Transport> open_transport() = 0;
  /// Whether the job's collectives go to its cards. All ranks agree.
  [[nodiscard]] virtual bool has_cards() const = 0;
  /// For the next context, as `open_transport`. Null if the job has no cards.
  virtual std::unique_ptr<Card> open_card() = 0;

  // Between these calls all ranks are in the library, so one that does not answer cannot be
  // reached.
  virtual void begin_start_up() = 0;
  virtual void end_start_up() = 0;

  /// Called once this rank needs nothing more from others. Serves the peers until all ranks have
  /// called it.
  virtual void leave(Context& context) = 0;
};

/// Null for a job that does not use libfabric. It is never destroyed.
inline Network* the_network = nullptr;

/// Every rank of the job must call it. It fails in a build without libfabric.
std::unique_ptr<Network> open_network(Launcher& launcher, Doorbell& doorbell);

}  // namespace weft::impl
