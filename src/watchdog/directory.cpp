#include "watchdog/directory.hpp"

#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/random_word.hpp"
#include "base/text.hpp"
#include "watchdog/wire.hpp"

namespace weft::impl::watchdog {
namespace {

constexpr std::string_view job_name_key = "name";
// Its value is a port, and then the addresses of a host.
constexpr std::string_view addresses_key = "watch";
constexpr std::size_t most_addresses = 8;
// A host that is gone must not use up the time of the hosts that are asked after it.
constexpr std::chrono::milliseconds time_to_connect{500};

/// This host's addresses that another host may reach, IPv4 first.
std::vector<std::string> list_own_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner{first, ::freeifaddrs};
  std::vector<std::string> all;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
      if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != family ||
          (one->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING) {
        continue;
      }
      std::array<char, NI_MAXHOST> text{};
      const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
      ::getnameinfo(one->ifa_addr, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
      // A link-local address has a scope, which means nothing on another host.
      const std::string_view address = text.data();
      if (!address.empty() && address.find('%') == address.npos) all.emplace_back(address);
    }
  }
  return all;
}

}  // namespace

void publish_job_name(Launcher& launcher) {
  if (launcher.self() != 0) return;
  launcher.publish(job_name_key, fmt::format("{:08x}", random_word() >> 32));
}

Directory::Directory(Launcher& launcher, Group node)
    : launcher_{launcher},
      node_{std::move(node)},
      job_name_{launcher.lookup(Process{0}, job_name_key)} {}

std::optional<Listener> Directory::listen_for_nodes(const std::string& device_address) {
  std::string failure;
  const auto listen = [&](const std::string& host) -> std::optional<Listener> {
    try {
      return Listener{host + " 0"};
    } catch (const Error& error) {
      failure = error.what();
      return std::nullopt;
    }
  };
  std::vector hosts{device_address};
  std::optional<Listener> listener = listen(hosts.front());
  if (!listener && is_one_host()) listener = listen(hosts.front() = "127.0.0.1");
  if (!listener) {
    listener = listen("::");
    if (!listener) listener = listen("0.0.0.0");
    hosts = list_own_addresses();
    hosts.resize(std::min(hosts.size(), most_addresses));
  }
  if (!listener) log_line("rank {}: {}, so other nodes cannot watch it", launcher_.self(), failure);
  launcher_.publish(addresses_key,
                    listener ? fmt::format("{} {}", listener->port(), fmt::join(hosts, " ")) : "0");
  return listener;
}

Address Directory::address_of(Process process) {
  if (node_.contains(process)) return local_address(job_name_, process);
  const std::vector<Address>& addresses = addresses_of(process);
  return addresses.empty() ? "no address" : addresses.front();
}

Connection Directory::connect(Process process, Clock::time_point deadline) {
  const auto attempt = [&](const Address& address) {
    return Connection::to(address, std::min(deadline, Clock::now() + time_to_connect));
  };
  if (node_.contains(process)) return attempt(address_of(process));
  std::vector<Address>& addresses = addresses_of(process);
  Connection failed = Connection::failed(ENETUNREACH);
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    Connection connection = attempt(addresses[index]);
    if (connection) {
      addresses = {Address{addresses[index]}};
      return connection;
    }
    // A refusal says that the process has ended only if every address gives one.
    if (index == 0 || connection.failure() != ECONNREFUSED) failed = std::move(connection);
  }
  return failed;
}

std::vector<Address>& Directory::addresses_of(Process process) {
  if (const auto known = addresses_.find(process); known != addresses_.end()) return known->second;
  const std::string published = launcher_.lookup(process, addresses_key);
  const std::vector<std::string_view> words = split(published, " ");
  // Among several addresses, one that both hosts have (a container's bridge, say) leads back here.
  const std::vector<std::string> own = words.size() > 2 && !shares_host_with(process)
                                           ? list_own_addresses()
                                           : std::vector<std::string>{};
  std::vector<Address> addresses;
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (std::ranges::find(own, words[index]) != own.end()) continue;
    addresses.push_back(fmt::format("{} {}", words[index], words.front()));
  }
  return addresses_[process] = std::move(addresses);
}

bool Directory::shares_host_with(Process process) const {
  return launcher_.real_host_of(process) == launcher_.real_host_of(launcher_.self());
}

bool Directory::is_one_host() const {
  for (int process = 0; process < launcher_.size(); ++process) {
    if (!shares_host_with(Process{process})) return false;
  }
  return true;
}

}  // namespace weft::impl::watchdog
