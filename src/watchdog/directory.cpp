#include "watchdog/directory.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/integers.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "transport/device.hpp"
#include "watchdog/wire.hpp"

namespace weft::impl::watchdog {
namespace {

constexpr std::string_view job_name_key = "name";
// Its value is a port, and then the addresses of a host.
constexpr std::string_view addresses_key = "watchdog";
constexpr std::size_t most_addresses = 8;
// A host that is gone must not use up the time of the hosts that are asked after it.
constexpr std::chrono::milliseconds time_to_connect{500};

/// This host's addresses that another host may reach, IPv4 first.
std::vector<std::string> list_own_addresses() {
  std::vector<std::string> all;
  for (const Device& device : list_interfaces()) {
    if (!device.is_loopback) all.push_back(device.address);
  }
  return all;
}

}  // namespace

void publish_job_name(Launcher& launcher) {
  if (launcher.self() != 0) return;
  launcher.publish(job_name_key, fmt::format("{:08x}", random_word() >> 32));
}

std::string look_up_job_name(Launcher& launcher) {
  return launcher.lookup(Process{0}, job_name_key);
}

Directory::Directory(Launcher& launcher, Group node)
    : launcher_{launcher}, node_{std::move(node)}, job_name_{look_up_job_name(launcher)} {}

Socket Directory::listen_for_nodes(const std::string& device_address) {
  std::string failure;
  const auto listen = [&](const std::string& host) {
    try {
      return listen_at_host(host);
    } catch (const Error& error) {
      if (error.code() == Errc::setting) throw;
      failure = error.what();
      return Socket{};
    }
  };
  std::vector hosts{device_address};
  Socket listener = listen(hosts.front());
  if (!listener && launcher_.hosts().count_hosts() == 1) {
    listener = listen(hosts.front() = "127.0.0.1");
  }
  if (!listener) {
    listener = listen("::");
    if (!listener) listener = listen("0.0.0.0");
    hosts = list_own_addresses();
    hosts.resize(std::min(hosts.size(), most_addresses));
  }
  if (!listener) log_line("rank {}: {}, so other nodes cannot watch it", launcher_.self(), failure);
  launcher_.publish(addresses_key,
                    listener ? fmt::format("{} {}", listener.port(), fmt::join(hosts, " ")) : "0");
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
  const std::vector<std::string> own = words.size() > 2 && !launcher_.shares_host_with(process)
                                           ? list_own_addresses()
                                           : std::vector<std::string>{};
  std::vector<Address> addresses;
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (std::ranges::find(own, words[index]) != own.end()) continue;
    addresses.push_back(fmt::format("{} {}", words[index], words.front()));
  }
  return addresses_[process] = std::move(addresses);
}

}  // namespace weft::impl::watchdog
