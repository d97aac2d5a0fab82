#include "runtime/network.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "transport/tcp/tcp_transport.hpp"

namespace weft::impl {
namespace {

constexpr const char* host_key = "interfaces";

/// What only libfabric can do, if a setting asks for that.
const char* setting_for_fabric() {
  if (settings().executor == Settings::Executor::triggered) return "WEFT_EXECUTOR=triggered";
  if (settings().matching == Settings::Matching::provider) return "WEFT_MATCHING=provider";
  return nullptr;
}

/// Job scripts for libfabric's TCP name their interface in `FI_TCP_IFACE`.
std::vector<Device> own_interfaces() {
  std::vector<Device> devices = list_interfaces();
  const char* const name = std::getenv("FI_TCP_IFACE");
  if (name != nullptr && settings().devices == "auto" &&
      std::ranges::count(devices, name, &Device::name) != 0) {
    std::erase_if(devices, [&](const Device& device) { return device.name != name; });
  }
  return devices;
}

/// A guess at libfabric's provider, which has to be made before libfabric is loaded.
bool will_use_tcp() {
  const std::string_view provider = variable("FI_PROVIDER");
  return provider.starts_with("tcp") || provider.starts_with("net") || !has_rdma_card();
}

class TcpNetwork final : public Network {
 public:
  TcpNetwork(Launcher& launcher, Doorbell& doorbell, const Host& all)
      : Network{doorbell},
        joined_{launcher, processes(), JoinedNetwork::Timeouts::from_settings()} {
    joined_.choose(own_interfaces(), settings().devices, all);
  }

  JoinedNetwork& joined() override { return joined_; }
  [[nodiscard]] int contexts() const override { return std::max(settings().contexts, 1); }
  [[nodiscard]] std::string describe() const override { return impl::describe(joined_.device()); }

  std::unique_ptr<Transport> open_transport() override {
    auto transport = std::make_unique<TcpTransport>(joined_, transports_++);
    watch().add(transport->wait_descriptor());
    return transport;
  }

 private:
  JoinedNetwork joined_;
  int transports_ = 0;
};

}  // namespace

// No message can say that the last one has arrived, and a peer may need this rank's polls until
// then. So the launcher's barrier says so, and another thread waits in the barrier.
void Network::leave(const Serve& serve) {
  finish_transfers(serve);
  JoinedNetwork& network = joined();
  network.begin_leaving();
  network.launcher().barrier_while(doorbell_, serve);
  network.end_leaving();
  report_drops();
}

void Network::leave_by(const std::function<void()>& meet, const Serve& serve) {
  finish_transfers(serve);
  joined().end_leaving();
  meet();
  report_drops();
}

void Network::report_drops() {
  const JoinedNetwork& network = joined();
  if (network.dropped() != 0) {
    log_line("rank {}: dropped {} messages or connections from the network in all",
             network.launcher().self(), network.dropped());
  }
}

// Where `WEFT_DEVICES` names cards, no interface is left.
void publish_host(Launcher& launcher) {
  if (!launcher.is_first_on_host()) return;
  Host host = describe_own_host(launcher, own_interfaces());
  if (settings().devices != "auto") {
    const std::vector<std::string_view> names = split(settings().devices, ",");
    std::erase_if(host.devices,
                  [&](auto& one) { return std::ranges::count(names, one.name) == 0; });
  }
  const bool is_open = settings().transport == Settings::Transport::automatic &&
                       setting_for_fabric() == nullptr && !host.names_provider;
  host.offers_card = is_open && host.beside_card && fabric_offers_card(launcher.size());
  launcher.publish(host_key, encode(host));
  if (launcher.self() == 0) launcher.publish("tuned_for", will_use_tcp() ? "tcp" : "cards");
}

std::unique_ptr<Network> open_network(Launcher& launcher, Doorbell& doorbell) {
  const Settings::Transport asked = settings().transport;
  const char* const setting = setting_for_fabric();
  const bool is_tcp_asked = asked == Settings::Transport::tcp;
  if (setting != nullptr && (is_tcp_asked || asked == Settings::Transport::shm)) {
    fail(Errc::setting, "{} needs libfabric, but WEFT_TRANSPORT is {}", setting,
         is_tcp_asked ? "tcp" : "shm");
  }
  if (asked == Settings::Transport::shm) {
    fail(Errc::setting,
         "WEFT_TRANSPORT is shm, but the job's ranks are on {} nodes, which share no memory",
         launcher.nodes().count_hosts());
  }
  const Host all = merge_published_hosts(launcher, host_key);
  if (is_tcp_asked || (asked == Settings::Transport::automatic && setting == nullptr &&
                       !all.names_provider && !all.offers_card)) {
    return std::make_unique<TcpNetwork>(launcher, doorbell, all);
  }
  return open_fabric(launcher, doorbell, launcher.lookup(Process{0}, "tuned_for") == "tcp");
}

}  // namespace weft::impl
