#include "core/network.hpp"

#include <vector>

#include "base/log.hpp"
#include "core/limits.hpp"
#include "transport/fabric/fabric_transport.hpp"

namespace weft::impl {
namespace {

class FabricNetwork final : public Network {
 public:
  FabricNetwork(Launcher& launcher, std::uint64_t job_key, Doorbell& doorbell)
      : fabric_{launcher, Fabric::Options::from_settings(job_key)},
        doorbell_{doorbell},
        watch_{doorbell} {
    if (const std::optional<MatchLayout>& layout = fabric_.layout()) {
      envelope_limits = {layout->greatest_tag(), layout->communicators()};
    }
  }

  [[nodiscard]] int contexts() const override { return fabric_.contexts(); }
  [[nodiscard]] std::string address() const override { return fabric_.device().address; }
  DescriptorWatch& watch() override { return watch_; }

  [[nodiscard]] std::string describe() const override {
    const std::optional<MatchLayout>& layout = fabric_.layout();
    return fmt::format("{}{}{}", impl::describe(fabric_.device()),
                       fabric_.is_scalable() ? " on a scalable endpoint" : "",
                       layout ? " matching in layout " + layout->describe() : "");
  }

  std::unique_ptr<Transport> open_transport() override {
    auto transport =
        std::make_unique<FabricTransport>(fabric_, static_cast<int>(transports_.size()));
    watch_.add(transport->endpoint().wait_descriptor());
    transports_.push_back(transport.get());
    return transport;
  }

  void begin_start_up() override { fabric_.begin_start_up(); }
  void end_start_up() override { fabric_.end_start_up(); }

  void leave(Context& context) override {
    fabric_.leave(doorbell_, [&](Condition done) { context.wait_until(done); });
    for (FabricTransport* const transport : transports_) transport->endpoint().close();
    if (const std::uint64_t dropped = fabric_.dropped; dropped != 0) {
      log_line("rank {}: dropped {} messages from the network in all", fabric_.launcher().self(),
               dropped);
    }
  }

 private:
  Fabric fabric_;
  Doorbell& doorbell_;
  DescriptorWatch watch_;
  std::vector<FabricTransport*> transports_;
};

}  // namespace

std::unique_ptr<Network> open_network(Launcher& launcher, std::uint64_t job_key,
                                      Doorbell& doorbell) {
  return std::make_unique<FabricNetwork>(launcher, job_key, doorbell);
}

}  // namespace weft::impl
