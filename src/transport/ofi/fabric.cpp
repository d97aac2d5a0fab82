#include "transport/ofi/fabric.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/running_time.hpp"
#include "base/settings.hpp"
#include "transport/ofi/choice.hpp"
#include "transport/ofi/domain.hpp"
#include "transport/ofi/tagged_port.hpp"

namespace weft::impl {
namespace {

std::string own_network_stack() {
  std::string boot;
  std::getline(std::ifstream{"/proc/sys/kernel/random/boot_id"}, boot);
  struct stat space{};
  ::stat("/proc/self/ns/net", &space);
  return fmt::format("{}/{}", boot, space.st_ino);
}

std::vector<Host> look_up_hosts(Launcher& launcher) {
  std::vector<Host> hosts;
  std::set<int> seen;
  for (int number = 0; number < launcher.size(); ++number) {
    const Process process{number};
    if (!seen.insert(launcher.real_host_of(process)).second) continue;
    hosts.push_back(decode_host(process, launcher.lookup(process, "devices")));
  }
  return hosts;
}

/// Rank 0 also gets all `hosts`.
NetworkChoice agree_on_network(Launcher& launcher, const std::vector<Device>& devices, int turn,
                               std::vector<Host>& hosts) {
  if (turn == 0) {
    const bool has_card = devices.front().kind == Device::Kind::card || has_rdma_card();
    launcher.publish("devices", encode({{}, own_network_stack(), devices, has_card}));
  }
  launcher.fence();
  return decode_choice(launcher.broadcast("network", [&] {
    hosts = look_up_hosts(launcher);
    return encode(choose_network(hosts));
  }));
}

void warn_of_unused_card(const Device& chosen, const std::vector<Host>& hosts) {
  if (chosen.kind == Device::Kind::card || chosen.is_loopback) return;
  const auto host = std::ranges::find_if(hosts, &Host::has_card);
  if (host == hosts.end() || std::getenv("FI_PROVIDER") != nullptr) return;
  log_line(
      "using {} although the host of rank {} has an RDMA card, which libfabric does not offer on "
      "every host; "
      "see weft info, or set FI_PROVIDER to accept this",
      describe(chosen), host->first_rank);
}

std::string endpoint_key(int context) { return fmt::format("endpoint{}", context); }

}  // namespace

Fabric::Options Fabric::Options::from_settings() {
  return {settings().devices,
          settings().completion_batch,
          std::chrono::seconds{settings().connect_seconds},
          std::chrono::seconds{settings().host_seconds},
          settings().matching == Settings::Matching::provider,
          wanted_layout(),
          std::max(settings().contexts, 1),
          settings().scalable_endpoints == Settings::ScalableEndpoints::automatic};
}

Fabric::Fabric(Launcher& launcher, const ProcessTable& table, Options options)
    : launcher_{launcher}, processes_{table}, options_{std::move(options)} {
  // Providers size their queues for 1024 peers, which some cards cannot give.
  if (launcher.size() < 1024) {
    ::setenv("FI_UNIVERSE_SIZE", std::to_string(std::max(launcher.size(), 16)).c_str(), 0);
  }
  const auto guess_network = [] { return will_use_tcp() ? "tcp" : "cards"; };
  if (launcher.broadcast("tuned_for", guess_network) == "tcp") tune_for_tcp();
  std::vector<Device> devices = find_devices();
  const bool are_named = options_.devices != "auto";
  const std::vector<Device> usable = are_named ? named_devices(devices, options_.devices) : devices;
  const int turn =
      launcher.on_real_host_of(launcher.self()).rank_of(launcher.self()).value_or(Rank{});
  std::vector<Host> hosts;
  device_ = choose_device(usable, agree_on_network(launcher, usable, turn, hosts), are_named, turn);
  if (!are_named) warn_of_unused_card(device_, hosts);
  if (options_.provider_matches) {
    layout_ = fit_layout(device_, options_.layout, own_name().job);
    agree_on_layout(launcher, *layout_);
  }
  if (options_.contexts > 1 && options_.uses_scalable_endpoints) agree_on_contexts();

  std::erase_if(devices, [&](const Device& device) { return device.provider != device_.provider; });
  all_devices_ = describe(devices);
}

// Rank 0 decides, since a context is addressed in the same way on every rank.
void Fabric::agree_on_contexts() {
  const int count = std::stoi(launcher_.broadcast("contexts", [&] {
    const std::optional<Device> scalable = with_scalable_endpoint(device_, options_.contexts);
    return std::to_string(scalable ? scalable->contexts : 0);
  }));
  if (count == 0) return;
  const std::optional<Device> scalable = with_scalable_endpoint(device_, count);
  if (!scalable || scalable->contexts != count) {
    fail(Errc::setting,
         "rank 0 has a scalable endpoint of {} contexts, which {} cannot give rank {}; set "
         "WEFT_SCALABLE_ENDPOINTS=off",
         count, describe(device_), launcher_.self());
  }
  if (count < options_.contexts && launcher_.self() == 0) {
    log_line("WEFT_CONTEXTS is {}, but a scalable endpoint of {} holds only {}, so ranks have {}",
             options_.contexts, describe(device_), count, count);
  }
  device_ = *scalable;
  options_.contexts = count;
}

std::shared_ptr<OpenDevice> Fabric::open_device() {
  std::shared_ptr<OpenDevice> opened = shared_device_.lock();
  if (!opened) opened = std::make_shared<OpenDevice>(device_, launcher_.size());
  if (is_scalable()) shared_device_ = opened;
  return opened;
}

int Fabric::count_ranks_on_device() const {
  launcher_.publish("device", device_.name);
  launcher_.fence();
  const auto uses_it = [&](Process other) {
    return launcher_.lookup(other, "device") == device_.name;
  };
  return static_cast<int>(
      std::ranges::count_if(launcher_.on_real_host_of(launcher_.self()).members(), uses_it));
}

void Fabric::publish_endpoint(int context, std::string_view name) {
  launcher_.publish(endpoint_key(context), describe(device_) + '\n' + std::string{name});
}

Fabric::Listing Fabric::look_up(Process peer, int context) const {
  const std::string text = processes_.lookup(peer, endpoint_key(publisher_of(context)));
  const std::size_t end = text.find('\n');
  return {text.substr(end + 1), text.substr(0, end)};
}

// No message can say that the last one has arrived, and a provider sends, resends and acknowledges
// only while it is polled. So the launcher's fence says so, and another thread waits in the fence.
void Fabric::leave(Doorbell& doorbell, const std::function<void(Condition)>& serve) {
  is_leaving_ = true;
  launcher_.fence_while(doorbell, serve);
}

std::exception_ptr await_loss(std::optional<Process> peer) {
  using namespace std::chrono_literals;
  for (RunningTime waited; waited.elapsed() < 1s;) {
    if (peer && loss_of(*peer)) return loss_of(*peer);
    if (!peer && count_losses() != 0) return list_losses().front().error();
    std::this_thread::sleep_for(5ms);
  }
  return nullptr;
}

void Fabric::give_up(std::string_view cause, std::optional<Process> peer) const {
  const auto has_departed = [&] {
    return peer ? processes_.has_departed(*peer) : processes_.count_departures() != 0;
  };
  if (is_leaving_ || has_departed() || await_loss(peer) || has_departed()) return;
  launcher_.announce_abort(1);
  log_line("rank {}: {}. This rank uses {}; WEFT_DEVICES can name any of {}", launcher_.self(),
           cause, describe(device_), all_devices_);
  launcher_.abort(1);
}

}  // namespace weft::impl
