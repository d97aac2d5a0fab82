// Which network a job uses, and which device each rank. These functions do no I/O.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "process/process.hpp"
#include "transport/device.hpp"

namespace weft::impl {

/// What the first rank of a host tells the others, or what several hosts have in common.
struct Host {
  Process first_rank{};
  /// Equal for hosts that have one loopback interface, as when a launcher gives one several names.
  std::string network_stack;
  /// Best first.
  std::vector<Device> devices;
  /// The first rank of a host that has an RDMA card, whether or not that is among the devices.
  std::optional<Process> beside_card;
  /// libfabric offers a card on every host.
  bool offers_card = false;
  /// Some host's environment names a provider of libfabric.
  bool names_provider = false;
};

struct NetworkChoice {
  std::string provider;
  /// Empty where the hosts share none, and traffic is routed.
  std::string network;

  bool operator==(const NetworkChoice&) const = default;
};

std::string encode(const Host& host);
Host decode_host(std::string_view text);

/// Keeps the providers that all the hosts have, and the networks that join them. Hosts may be
/// merged in groups, and then the groups. Fails where hosts have providers, but none in common.
Host merge(std::span<const Host> hosts);

/// The devices that `WEFT_DEVICES` names: all for "auto". Fails for a name that no device has.
std::vector<Device> named_devices(const std::vector<Device>& devices, std::string_view names);

/// The best provider of the merged hosts, and its best network. Fails for none.
NetworkChoice choose_network(const Host& all);

/// Takes the network's fastest devices, then the nearest, and spreads a host's ranks over them by
/// `turn`. Devices that the user has named count whatever their network and speed.
Device choose_device(std::span<const Device> devices, const NetworkChoice& choice, bool are_named,
                     int turn);

}  // namespace weft::impl
