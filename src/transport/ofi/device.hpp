// The network devices that libfabric offers on this host, and what each can do.
#pragma once

#include <optional>
#include <vector>

#include "transport/device.hpp"

namespace weft::impl {

/// The devices that can carry Weft's messages, best first. `FI_PROVIDER` narrows them. Fails,
/// with the providers that exist, when none is left.
std::vector<Device> find_devices();
/// The devices in a list from `fi_getinfo`, best first.
std::vector<Device> devices_in(const fi_info* list, bool host_has_card);

/// The same device with receives that can name a sender, if its provider has them. They may cost
/// speed, so `find_devices` does not ask for them.
std::optional<Device> with_directed_receives(const Device& device);

/// The same device with all that chains need, if its provider has it.
std::optional<Device> with_deferred_work(const Device& device);

/// The same device, for one scalable endpoint with this many contexts, or as many as it has room
/// for. Nothing if it has no such endpoints.
std::optional<Device> with_scalable_endpoint(const Device& device, int contexts);

}  // namespace weft::impl
