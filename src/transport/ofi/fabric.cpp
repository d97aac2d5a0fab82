#include "transport/ofi/fabric.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "transport/ofi/domain.hpp"
#include "transport/ofi/tagged_port.hpp"

namespace weft::impl {
namespace {

std::string endpoint_key(int context) { return fmt::format("endpoint{}", context); }

}  // namespace

Fabric::Options Fabric::Options::from_settings() {
  return {settings().devices,
          settings().completion_batch,
          Timeouts::from_settings(),
          settings().matching == Settings::Matching::provider,
          wanted_layout(),
          std::max(settings().contexts, 1),
          settings().scalable_endpoints == Settings::ScalableEndpoints::automatic};
}

Fabric::Fabric(Launcher& launcher, const ProcessTable& table, Options options)
    : JoinedNetwork{launcher, table, options.timeouts}, options_{std::move(options)} {
  tune_for_size(launcher.size());
  if (options_.is_tuned_for_tcp) tune_for_tcp();
  const std::vector<Device> devices = find_devices();
  if (launcher.is_first_on_host()) {
    const std::vector<Device> usable = named_devices(devices, options_.devices);
    launcher.publish("devices", encode(describe_own_host(launcher, usable)));
  }
  launcher.fence();
  choose(devices, options_.devices, merge_published_hosts(launcher, "devices"));
  if (options_.provider_matches) {
    layout_ = fit_layout(device_, options_.layout, own_name().job);
    agree_on_layout(launcher, *layout_);
  }
  if (options_.contexts > 1 && options_.uses_scalable_endpoints) agree_on_contexts();
}

// Rank 0 decides, since a context is addressed in the same way on every rank.
void Fabric::agree_on_contexts() {
  const int count = std::stoi(launcher().broadcast("contexts", [&] {
    const std::optional<Device> scalable = with_scalable_endpoint(device_, options_.contexts);
    return std::to_string(scalable ? scalable->contexts : 0);
  }));
  if (count == 0) return;
  const std::optional<Device> scalable = with_scalable_endpoint(device_, count);
  if (!scalable || scalable->contexts != count) {
    fail(Errc::setting,
         "rank 0 has a scalable endpoint of {} contexts, which {} cannot give rank {}; set "
         "WEFT_SCALABLE_ENDPOINTS=off",
         count, describe(device_), launcher().self());
  }
  if (count < options_.contexts && launcher().self() == 0) {
    log_line("WEFT_CONTEXTS is {}, but a scalable endpoint of {} holds only {}, so ranks have {}",
             options_.contexts, describe(device_), count, count);
  }
  device_ = *scalable;
  options_.contexts = count;
}

std::shared_ptr<OpenDevice> Fabric::open_device() {
  std::shared_ptr<OpenDevice> opened = shared_device_.lock();
  if (!opened) opened = std::make_shared<OpenDevice>(device_, launcher().size());
  if (is_scalable()) shared_device_ = opened;
  return opened;
}

int Fabric::count_ranks_on_device() const {
  launcher().publish("device", device_.name);
  launcher().fence();
  const auto uses_it = [&](Process other) {
    return launcher().lookup(other, "device") == device_.name;
  };
  return static_cast<int>(
      std::ranges::count_if(launcher().on_host_of(launcher().self()).members(), uses_it));
}

void Fabric::publish_endpoint(int context, std::string_view name) {
  launcher().publish(endpoint_key(context), describe(device_) + '\n' + std::string{name});
}

Fabric::Listing Fabric::look_up(Process peer, int context) const {
  const std::string text = processes().lookup(peer, endpoint_key(publisher_of(context)));
  const std::size_t end = text.find('\n');
  return {text.substr(end + 1), text.substr(0, end)};
}

}  // namespace weft::impl
