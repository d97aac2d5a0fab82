// Which network a job uses, and which device each rank. These functions do no I/O.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "process/process.hpp"
#include "transport/ofi/device.hpp"

namespace weft::impl {

/// What the first rank of a host tells rank 0.
struct Host {
  Process first_rank{};
  /// Equal for hosts that have one loopback interface, as when a launcher gives one several names.
  std::string network_stack;
  /// Best first.
  std::vector<Device> devices;
  /// The host has an RDMA card, whether or not that is among the devices.
  bool has_card = false;
};

/// What rank 0 then tells everyone.
struct NetworkChoice {
  std::string provider;
  /// Empty where the hosts share none, and traffic is routed.
  std::string network;

  bool operator==(const NetworkChoice&) const = default;
};

std::string encode(const Host& host);
Host decode_host(Process first_rank, std::string_view text);
std::string encode(const NetworkChoice& choice);
NetworkChoice decode_choice(std::string_view text);

/// The devices that `WEFT_DEVICES` names. Fails for a name that no device has.
std::vector<Device> named_devices(const std::vector<Device>& devices, std::string_view names);

/// The best provider that all hosts have, and its first network that joins them. Fails for none.
NetworkChoice choose_network(std::span<const Host> hosts);

/// Takes the network's fastest devices, then the nearest, and spreads a host's ranks over them by
/// `turn`. Devices that the user has named count whatever their network and speed.
Device choose_device(std::span<const Device> devices, const NetworkChoice& choice, bool are_named,
                     int turn);

}  // namespace weft::impl
