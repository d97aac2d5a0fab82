#include "transport/device.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "process/cpus.hpp"

namespace weft::impl {
namespace {

using IpBytes = std::array<unsigned char, sizeof(in6_addr)>;

IpBytes bytes_of(const sockaddr& address, int family) {
  IpBytes bytes{};
  if (family == AF_INET) {
    std::memcpy(bytes.data(), &reinterpret_cast<const sockaddr_in&>(address).sin_addr,
                sizeof(in_addr));
  } else {
    std::memcpy(bytes.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
                sizeof(in6_addr));
  }
  return bytes;
}

std::string spell_address(int family, const IpBytes& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(family, address.data(), text.data(), text.size());
  return text.data();
}

std::string spell_subnet(int family, IpBytes address, const IpBytes& mask) {
  int prefix_length = 0;
  for (std::size_t index = 0; index < mask.size(); ++index) {
    address[index] &= mask[index];
    prefix_length += std::popcount(mask[index]);
  }
  return fmt::format("{}/{}", spell_address(family, address), prefix_length);
}

Device device_of(const ifaddrs& interface) {
  const int family = interface.ifa_addr->sa_family;
  const IpBytes address = bytes_of(*interface.ifa_addr, family);
  const std::string folder = fmt::format("/sys/class/net/{}", interface.ifa_name);
  long megabits = 0;  // negative where it is not known
  std::ifstream{folder + "/speed"} >> megabits;
  return {.provider = "tcp",
          .name = interface.ifa_name,
          .network = spell_subnet(family, address, bytes_of(*interface.ifa_netmask, family)),
          .address = spell_address(family, address),
          .kind = Device::Kind::tcp,
          .is_loopback = (interface.ifa_flags & IFF_LOOPBACK) != 0,
          .has_default_route = has_default_route(interface.ifa_name),
          .is_near = is_near(folder + "/device"),
          .speed = static_cast<std::size_t>(std::max(megabits, 0L)) * 1'000'000};
}

bool is_usable(const ifaddrs& interface) {
  const sockaddr* const address = interface.ifa_addr;
  if (address == nullptr || interface.ifa_netmask == nullptr ||
      (interface.ifa_flags & IFF_RUNNING) == 0) {
    return false;
  }
  if (address->sa_family != AF_INET6) return address->sa_family == AF_INET;
  return !IN6_IS_ADDR_LINKLOCAL(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
}

std::vector<std::string> paths_like(const char* pattern) {
  glob_t found{};
  ::glob(pattern, 0, nullptr, &found);
  std::vector<std::string> paths{found.gl_pathv, found.gl_pathv + found.gl_pathc};
  ::globfree(&found);
  return paths;
}

}  // namespace

std::string describe(const Device& device) {
  return fmt::format("{} on {} ({})", device.provider, device.name,
                     device.address.empty() ? device.network : device.address);
}

std::string describe(std::span<const Device> devices) {
  std::string text;
  for (const Device& device : devices) text += (text.empty() ? "" : ", ") + describe(device);
  return text;
}

std::vector<Device> list_interfaces() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) fail_system("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner{first, ::freeifaddrs};
  std::vector<Device> devices;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (is_usable(*each)) devices.push_back(device_of(*each));
  }
  std::ranges::stable_sort(devices, {}, [](const Device& device) {
    const bool is_ipv6 = device.address.find(':') != std::string::npos;
    return std::tuple{is_ipv6, device.is_loopback, -static_cast<double>(device.speed)};
  });
  return devices;
}

// Slingshot's cards are not among the InfiniBand devices.
bool has_rdma_card() {
  const auto is_active = [](const std::string& path) {
    std::string state;
    std::getline(std::ifstream{path}, state);
    return state.ends_with("ACTIVE");
  };
  return std::ranges::any_of(paths_like("/sys/class/infiniband/*/ports/*/state"), is_active) ||
         !paths_like("/sys/class/cxi/*").empty();
}

bool has_default_route(std::string_view interface) {
  std::ifstream routes{"/proc/self/net/route"};
  for (std::string line; std::getline(routes, line);) {
    const std::vector<std::string_view> fields = split(line, "\t ");
    if (fields.size() > 1 && fields[0] == interface && fields[1] == "00000000") return true;
  }
  std::ifstream routes6{"/proc/self/net/ipv6_route"};
  for (std::string line; std::getline(routes6, line);) {
    const std::vector<std::string_view> fields = split(line, " ");
    // Loopback has a route of length 0 too, which only rejects.
    if (fields.size() > 1 && fields[1] == "00" && fields.back() == interface)
      return interface != "lo";
  }
  return false;
}

bool is_near(const std::string& folder) {
  std::string list;  // as "0-15,32-47"
  std::getline(std::ifstream{folder + "/local_cpulist"}, list);
  const CpuSet own_cores = cpus_of(0);
  for (const std::string_view range : split(list, ",")) {
    const auto [from, to] = split_range(range);
    const int first = parse_integer<int>(from).value_or(0);
    const int last = parse_integer<int>(to).value_or(-1);
    for (int core = first; core <= last; ++core) {
      if (std::cmp_less(core, own_cores.size()) && own_cores[core]) return true;
    }
  }
  return false;
}

}  // namespace weft::impl
