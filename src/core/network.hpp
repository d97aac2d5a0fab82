// What a process adds to its runtime when its job uses libfabric.
#pragma once

#include <memory>
#include <vector>

#include "base/descriptor_watch.hpp"
#include "engine/context.hpp"
#include "transport/fabric/fabric.hpp"

namespace weft::impl {

class FabricTransport;

class Network {
 public:
  /// Every rank of the job must call it.
  Network(Launcher& launcher, std::uint64_t job_key, Doorbell& doorbell);

  [[nodiscard]] Fabric& fabric() { return fabric_; }
  [[nodiscard]] DescriptorWatch& watch() { return watch_; }

  /// For the next context, which must keep it for good. Peers can reach it after a fence.
  std::unique_ptr<Transport> open_transport();

  /// Called once this rank needs nothing more from others. It serves them until all have called it.
  void leave(Context& context);

 private:
  Fabric fabric_;
  Doorbell& doorbell_;
  DescriptorWatch watch_;
  std::vector<FabricTransport*> transports_;
};

}  // namespace weft::impl
