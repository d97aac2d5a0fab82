#include "transport/whereabouts.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "transport/joined_network.hpp"

namespace weft::impl {
namespace {

std::string hash_of_own_stack() {
  return fmt::format("{:x}", std::hash<std::string>{}(own_network_stack()));
}

/// Best first, and before all those that `WEFT_DEVICES` names.
std::vector<Device> outward_interfaces() {
  std::vector<Device> devices = list_interfaces();
  std::erase_if(devices, [](const Device& device) { return device.is_loopback; });
  const std::vector<std::string_view> names = split(settings().devices, ",");
  std::ranges::stable_partition(
      devices, [&](const Device& device) { return std::ranges::count(names, device.name) != 0; });
  return devices;
}

/// Addresses of one subnet start alike. One that both hosts have, as a container's bridge does,
/// would lead back here.
std::ptrdiff_t likeness(std::string_view address, const std::vector<Device>& own) {
  std::ptrdiff_t longest = 0;
  for (const Device& device : own) {
    if (device.address == address) return -1;
    longest =
        std::max(longest, std::ranges::mismatch(address, device.address).in1 - address.begin());
  }
  return longest;
}

}  // namespace

std::string own_whereabouts() {
  std::string word = hash_of_own_stack();
  for (const Device& device : outward_interfaces()) {
    if (word.size() + device.address.size() < longest_whereabouts) word += ',' + device.address;
  }
  return word;
}

std::string address_at(std::string_view whereabouts, int port) {
  const std::vector<std::string_view> parts = split(whereabouts, ",");
  if (!parts.empty() && parts.front() == hash_of_own_stack()) {
    return fmt::format("127.0.0.1 {}", port);
  }
  if (parts.size() < 2) return "no address";
  const std::vector<Device> own = outward_interfaces();
  const auto best = std::ranges::max_element(
      parts.begin() + 1, parts.end(), {}, [&](std::string_view one) { return likeness(one, own); });
  return fmt::format("{} {}", *best, port);
}

}  // namespace weft::impl
