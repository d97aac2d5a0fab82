#include "transport/ofi/subnet.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>

#include <array>
#include <bit>
#include <cstring>
#include <memory>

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

std::string spell_subnet(int family, IpBytes address, const IpBytes& mask) {
  int prefix_length = 0;
  for (std::size_t index = 0; index < mask.size(); ++index) {
    address[index] &= mask[index];
    prefix_length += std::popcount(mask[index]);
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(family, address.data(), text.data(), text.size());
  return fmt::format("{}/{}", text.data(), prefix_length);
}

}  // namespace

std::string subnet_of(const std::string& address) {
  const int family = address.find(':') == std::string::npos ? AF_INET : AF_INET6;
  IpBytes wanted{};
  ifaddrs* first = nullptr;
  if (::inet_pton(family, address.c_str(), wanted.data()) != 1 || ::getifaddrs(&first) != 0)
    return {};
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner{first, ::freeifaddrs};
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr != nullptr && each->ifa_addr->sa_family == family &&
        each->ifa_netmask != nullptr && bytes_of(*each->ifa_addr, family) == wanted) {
      return spell_subnet(family, wanted, bytes_of(*each->ifa_netmask, family));
    }
  }
  return {};
}

}  // namespace weft::impl
