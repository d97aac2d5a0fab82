#include "core/network.hpp"

#include "base/log.hpp"
#include "core/limits.hpp"
#include "transport/fabric/fabric_transport.hpp"

namespace weft::impl {

Network::Network(Launcher& launcher, std::uint64_t job_key, Doorbell& doorbell)
    : fabric_{launcher, Fabric::Options::from_settings(job_key)},
      doorbell_{doorbell},
      watch_{doorbell} {
  if (const std::optional<MatchLayout>& layout = fabric_.layout()) {
    envelope_limits = {layout->greatest_tag(), layout->communicators()};
  }
}

std::unique_ptr<Transport> Network::open_transport() {
  auto transport = std::make_unique<FabricTransport>(fabric_, static_cast<int>(transports_.size()));
  watch_.add(transport->endpoint().wait_descriptor());
  transports_.push_back(transport.get());
  return transport;
}

void Network::leave(Context& context) {
  fabric_.leave(doorbell_, [&](Condition done) { context.wait_until(done); });
  for (FabricTransport* const transport : transports_) transport->endpoint().close();
  if (const std::uint64_t dropped = fabric_.dropped; dropped != 0) {
    log_line("rank {}: dropped {} messages from the network in all", fabric_.launcher().self(),
             dropped);
  }
}

}  // namespace weft::impl
