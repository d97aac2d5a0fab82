#include "transport/choice.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::impl {
namespace {

// Each field ends with a tab, so that it may be empty.
std::string take_field(std::string_view& text) {
  const std::size_t end = text.find('\t');
  if (end == std::string_view::npos) fail(Errc::system, "cannot read '{}' from a peer", text);
  std::string field{text.substr(0, end)};
  text.remove_prefix(end + 1);
  return field;
}

const Device* find_on(const Host& host, const std::string& provider, const std::string& network) {
  const auto found = std::ranges::find_if(host.devices, [&](const Device& device) {
    return device.provider == provider && (network.empty() || device.network == network);
  });
  return found != host.devices.end() ? &*found : nullptr;
}

// Every host may have a bridge for its containers on the same subnet. Such a bridge, like loopback,
// is recognised by having the same address on every host.
bool joins(std::span<const Host> hosts, const Device& candidate) {
  std::map<std::string_view, std::string_view> stack_by_address;
  return std::ranges::all_of(hosts, [&](const Host& host) {
    const Device* const device = find_on(host, candidate.provider, candidate.network);
    return device != nullptr &&
           (device->address.empty() ||
            stack_by_address.emplace(device->address, host.network_stack).first->second ==
                host.network_stack);
  });
}

/// The first host's devices of that provider which join the hosts. A last one with no network
/// stands for the hosts' routes.
void add_joining(std::span<const Host> hosts, const std::string& provider, Host& all) {
  for (const Device& device : hosts[0].devices) {
    if (device.provider == provider && !device.network.empty() && joins(hosts, device)) {
      all.devices.push_back(device);
    }
  }
  all.devices.push_back({.provider = provider});
}

void add_common_providers(std::span<const Host> hosts, Host& all) {
  std::set<std::string_view> seen;
  const Host* lacking = nullptr;
  for (const Device& device : hosts[0].devices) {
    if (!seen.insert(device.provider).second) continue;
    const auto found = std::ranges::find_if(
        hosts, [&](const Host& host) { return find_on(host, device.provider, {}) == nullptr; });
    if (found == hosts.end()) {
      add_joining(hosts, device.provider, all);
    } else {
      lacking = &*found;
    }
  }
  if (!all.devices.empty() || lacking == nullptr || lacking->devices.empty()) return;
  fail(Errc::system, "the hosts have no provider in common: rank {} has {}, and rank {} has {}",
       hosts[0].first_rank, describe(hosts[0].devices), lacking->first_rank,
       describe(lacking->devices));
}

/// The network stack of hosts that have several.
std::string stack_of_several(const Host& first) { return fmt::format("+{}", first.first_rank); }

/// Keeps the devices that pass, unless none does.
template <class Test>
void prefer(std::vector<Device>& devices, const Test& test) {
  if (std::ranges::none_of(devices, test)) return;
  std::erase_if(devices, [&](const Device& device) { return !std::invoke(test, device); });
}

}  // namespace

std::string encode(const Host& host) {
  std::string text =
      fmt::format("{}\t{}\t{}\t{:d}\t{:d}\t", host.first_rank, host.network_stack,
                  host.beside_card.value_or(Process{-1}), host.offers_card, host.names_provider);
  for (const Device& device : host.devices) {
    text += fmt::format("{}\t{}\t{}\t{}\t{:d}\t", device.provider, device.name, device.network,
                        device.address, device.is_loopback);
  }
  return text;
}

Host decode_host(std::string_view text) {
  const auto take_rank = [&] { return Process{parse_integer<int>(take_field(text)).value_or(-1)}; };
  Host host{take_rank(), take_field(text)};
  if (const Process rank = take_rank(); rank >= 0) host.beside_card = rank;
  host.offers_card = take_field(text) == "1";
  host.names_provider = take_field(text) == "1";
  while (!text.empty()) {
    host.devices.push_back({.provider = take_field(text),
                            .name = take_field(text),
                            .network = take_field(text),
                            .address = take_field(text),
                            .is_loopback = take_field(text) == "1"});
  }
  return host;
}

Host merge(std::span<const Host> hosts) {
  Host all{hosts[0].first_rank, hosts[0].network_stack};
  all.offers_card = std::ranges::all_of(hosts, &Host::offers_card);
  all.names_provider = std::ranges::any_of(hosts, &Host::names_provider);
  for (const Host& host : hosts) {
    if (host.network_stack != hosts[0].network_stack) all.network_stack = stack_of_several(all);
    if (!all.beside_card) all.beside_card = host.beside_card;
  }
  add_common_providers(hosts, all);
  return all;
}

std::vector<Device> named_devices(const std::vector<Device>& devices, std::string_view names) {
  if (names == "auto") return devices;
  const std::vector<std::string_view> wanted = split(names, ",");
  std::vector<Device> named = devices;
  std::erase_if(named, [&](const Device& device) {
    return std::ranges::find(wanted, device.name) == wanted.end();
  });
  const auto is_known = [&](std::string_view name) {
    return std::ranges::find(named, name, &Device::name) != named.end();
  };
  if (wanted.empty() || !std::ranges::all_of(wanted, is_known)) {
    std::set<std::string_view> known;
    for (const Device& device : devices) known.insert(device.name);
    fail(Errc::setting, "WEFT_DEVICES is '{}', but this host's devices are {}", names,
         fmt::format("{}", fmt::join(known, ", ")));
  }
  return named;
}

NetworkChoice choose_network(const Host& all) {
  if (all.devices.empty()) fail(Errc::system, "some host has no network device");
  const std::string& provider = all.devices.front().provider;
  const auto loopback = std::ranges::find_if(all.devices, [&](const Device& device) {
    return device.provider == provider && device.is_loopback;
  });
  const bool is_one_host = all.network_stack != stack_of_several(all);
  const bool stays_here = is_one_host && loopback != all.devices.end();
  return {provider, stays_here ? loopback->network : all.devices.front().network};
}

Device choose_device(std::span<const Device> devices, const NetworkChoice& choice, bool are_named,
                     int turn) {
  std::vector<Device> fit;
  for (const Device& device : devices) {
    const bool is_on_network = choice.network.empty() || device.network == choice.network;
    if (device.provider != choice.provider || !(are_named || is_on_network)) continue;
    // An interface may have several addresses.
    const auto same = std::ranges::find(fit, device.name, &Device::name);
    if (same == fit.end()) {
      fit.push_back(device);
    } else if (device.network == choice.network && same->network != choice.network) {
      *same = device;
    }
  }
  if (fit.empty()) {
    fail(Errc::system, "the job uses provider {} on network '{}', and this rank has only {}",
         choice.provider, choice.network, describe(devices));
  }
  if (choice.network.empty() && !are_named) {
    prefer(fit, [](const Device& device) { return !device.is_loopback; });
    prefer(fit, &Device::has_default_route);
    // Nothing shows that other hosts can reach this device.
    return fit.front();
  }
  if (!are_named) {
    const std::size_t fastest = std::ranges::max(fit, {}, &Device::speed).speed;
    prefer(fit, [&](const Device& device) { return device.speed == fastest; });
  }
  prefer(fit, &Device::is_near);
  return fit[turn % fit.size()];
}

}  // namespace weft::impl
