#include "transport/ofi/choice.hpp"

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

std::string network_for(std::span<const Host> hosts, const std::string& provider) {
  const bool is_one_host = std::ranges::all_of(
      hosts, [&](const Host& host) { return host.network_stack == hosts[0].network_stack; });
  std::vector<Device> candidates = hosts[0].devices;
  std::erase_if(candidates, [&](const Device& device) { return device.provider != provider; });
  if (is_one_host) std::ranges::stable_partition(candidates, &Device::is_loopback);
  for (const Device& candidate : candidates) {
    if (joins(hosts, candidate)) return candidate.network;
  }
  return {};
}

/// Keeps the devices that pass, unless none does.
template <class Test>
void prefer(std::vector<Device>& devices, const Test& test) {
  if (std::ranges::none_of(devices, test)) return;
  std::erase_if(devices, [&](const Device& device) { return !std::invoke(test, device); });
}

}  // namespace

std::string encode(const Host& host) {
  std::string text = fmt::format("{}\t{:d}\t", host.network_stack, host.has_card);
  for (const Device& device : host.devices) {
    text += fmt::format("{}\t{}\t{}\t{}\t{:d}\t", device.provider, device.name, device.network,
                        device.address, device.is_loopback);
  }
  return text;
}

Host decode_host(Process first_rank, std::string_view text) {
  Host host{first_rank, take_field(text)};
  host.has_card = take_field(text) == "1";
  while (!text.empty()) {
    host.devices.push_back({.provider = take_field(text),
                            .name = take_field(text),
                            .network = take_field(text),
                            .address = take_field(text),
                            .is_loopback = take_field(text) == "1"});
  }
  return host;
}

std::string encode(const NetworkChoice& choice) {
  return fmt::format("{}\t{}\t", choice.provider, choice.network);
}

NetworkChoice decode_choice(std::string_view text) { return {take_field(text), take_field(text)}; }

std::vector<Device> named_devices(const std::vector<Device>& devices, std::string_view names) {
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

NetworkChoice choose_network(std::span<const Host> hosts) {
  const Host* lacking = nullptr;
  for (const Device& device : hosts[0].devices) {
    const auto found = std::ranges::find_if(
        hosts, [&](const Host& host) { return find_on(host, device.provider, {}) == nullptr; });
    if (found == hosts.end()) return {device.provider, network_for(hosts, device.provider)};
    lacking = &*found;
  }
  if (lacking == nullptr) fail(Errc::system, "rank 0 has no network device");
  fail(Errc::system, "the hosts have no provider in common: rank 0 has {}, and rank {} has {}",
       describe(hosts[0].devices), lacking->first_rank, describe(lacking->devices));
}

Device choose_device(std::span<const Device> devices, const NetworkChoice& choice, bool are_named,
                     int turn) {
  std::vector<Device> fit;
  std::set<std::string_view> names;  // an interface may have several addresses
  for (const Device& device : devices) {
    const bool is_on_network = choice.network.empty() || device.network == choice.network;
    if (device.provider == choice.provider && (are_named || is_on_network) &&
        names.insert(device.name).second) {
      fit.push_back(device);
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
