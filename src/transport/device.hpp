// A network device of this host, and what the kernel says of its devices.
#pragma once

#include <cstdint>
#include <memory>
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
  /// Of its link, in bits a second. 0 where it is not known.
  std::size_t speed = 0;

  /// Its provider is known to make a completion queue's descriptor readable with nobody polling.
  bool signals_descriptor = false;
  bool has_remote_memory = false;
  bool has_deferred_work = false;
  bool has_scalable_endpoints = false;
  /// How many contexts `info` describes one endpoint for.
  int contexts = 1;

  /// Null for one of Weft's own TCP.
  std::shared_ptr<fi_info> info;
};

/// As "tcp;ofi_rxm on eth0 (10.0.0.7)".
std::string describe(const Device& device);
std::string describe(std::span<const Device> devices);

/// A device for each address of each running interface, best first. Link-local addresses are left
/// out, since they mean nothing without the interface, which differs between hosts.
std::vector<Device> list_interfaces();

/// Whether this host has an RDMA card with a link, whatever libfabric makes of it.
bool has_rdma_card();
bool has_default_route(std::string_view interface);
/// As `Device::is_near`, for the device that has this folder in sysfs.
bool is_near(const std::string& folder);

}  // namespace weft::impl
