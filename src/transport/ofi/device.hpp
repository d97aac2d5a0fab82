// The network devices that libfabric offers on this host, and what each can do.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct fi_info;

namespace weft::impl {

/// One provider's way through one card or interface to one network.
struct Device {
  /// From best to worst.
  enum class Kind : std::uint8_t { card, tcp, other };

  std::string provider;
  std::string name;
  /// Equal for devices that are sure to reach each other. Over IP it is the subnet.
  std::string network;
  /// Empty for a device that has no IP address.
  std::string address;
  Kind kind = Kind::other;
  bool is_loopback = false;
  bool has_default_route = false;
  /// It is attached to the memory of a core that this process may run on.
  bool is_near = false;
  /// Of a card's link, in bits a second. 0 where it is not known.
  std::size_t speed = 0;

  /// Its provider is known to make a completion queue's descriptor readable with nobody polling.
  bool signals_descriptor = false;
  bool has_remote_memory = false;
  bool has_deferred_work = false;
  bool has_scalable_endpoints = false;
  /// How many contexts `info` describes one endpoint for.
  int contexts = 1;

  std::shared_ptr<fi_info> info;
};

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

/// As "tcp;ofi_rxm on eth0 (10.0.0.7)".
std::string describe(const Device& device);
std::string describe(std::span<const Device> devices);

}  // namespace weft::impl
