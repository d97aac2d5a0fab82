#include "watchdog/out_of_band.hpp"

#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <deque>
#include <memory>
#include <set>

#include "base/error.hpp"
#include "base/integers.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "process/process_table.hpp"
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

using namespace std::chrono_literals;

constexpr int nodes_per_leader = 16;
// These are descriptors that the user's program cannot have meanwhile.
constexpr std::size_t most_open_in_node = 16;
constexpr std::size_t most_callers = 16;
constexpr auto time_for_caller = 10s;
constexpr auto time_for_one_rank = 1s;
// Enough to try each address of a host.
constexpr auto time_to_tell = 5s;

void collect(Connection& connection, Clock::time_point deadline, std::vector<RankState>& all) {
  if (std::optional<Answer> answer = hear_answer(connection, deadline)) {
    std::ranges::move(answer->snapshot.states, std::back_inserter(all));
  }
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
  if (!listener && launcher_.on_real_host_of(launcher_.self()).size() == launcher_.size()) {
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
  const std::vector<std::string> own = words.size() > 2 && !launcher_.shares_real_host_with(process)
                                           ? list_own_addresses()
                                           : std::vector<std::string>{};
  std::vector<Address> addresses;
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (std::ranges::find(own, words[index]) != own.end()) continue;
    addresses.push_back(fmt::format("{} {}", words[index], words.front()));
  }
  return addresses_[process] = std::move(addresses);
}

OutOfBand::OutOfBand(Launcher& launcher, Group node, std::uint64_t job_key,
                     const std::string& device_address)
    : launcher_{launcher},
      node_{std::move(node)},
      job_key_{job_key},
      directory_{launcher, node_},
      local_{directory_.address_of(launcher.self())} {
  if (node_.size() != launcher.size()) remote_ = directory_.listen_for_nodes(device_address);
}

std::vector<int> OutOfBand::descriptors() const {
  std::vector all{local_.descriptor(), remote_ ? remote_->descriptor() : -1};
  for (const Caller& caller : callers_) all.push_back(caller.connection.descriptor());
  return all;
}

// The count is bounded so that a stream of strangers cannot keep the watchdog thread here.
std::optional<OutOfBand::Call> OutOfBand::take_call() {
  std::optional<Call> call = hear_callers();
  for (std::size_t count = 0; !call && count < most_callers && accept_caller(); ++count) {
    call = hear_callers();
  }
  return call;
}

bool OutOfBand::accept_caller() {
  std::optional<Connection> connection = local_.accept();
  const bool is_local = connection.has_value();
  if (!is_local && remote_) connection = remote_->accept();
  if (!connection) return false;
  if (is_local && !connection->is_trusted()) return true;
  if (callers_.size() == most_callers) callers_.pop_front();
  callers_.push_back({std::move(*connection), is_local, Clock::now() + time_for_caller});
  return true;
}

std::optional<OutOfBand::Call> OutOfBand::hear_callers() {
  const Clock::time_point now = Clock::now();
  std::optional<Call> call;
  callers_.remove_if([&](Caller& caller) {
    if (call) return false;
    std::optional<Query> query = hear_query(caller.connection, now);
    if (!query) return caller.connection.failure() != 0 || now >= caller.deadline;
    // `weft status` has no key until a rank of its user and host has told it.
    if (query->job_key == job_key_ || (caller.is_local && query->kind == Query::Kind::status)) {
      const Clock::time_point deadline = now + query->milliseconds * 1ms;
      call = Call{std::move(caller.connection), std::move(*query), deadline};
    }
    return true;
  });
  return call;
}

std::vector<RankState> OutOfBand::gather(const Question& question, int end_node,
                                         Clock::time_point deadline) {
  const auto own_node = static_cast<int>(std::ranges::find(leaders(), self()) - leaders().begin());
  const int below = std::min(end_node, count_nodes()) - own_node - 1;
  const int subtrees = std::min(below, nodes_per_leader);
  std::vector<Connection> nodes;
  for (int subtree = 0; subtree < subtrees; ++subtree) {
    const auto first_of = [&](int index) { return own_node + 1 + below * index / subtrees; };
    nodes.push_back(ask(
        leaders()[first_of(subtree)],
        {.kind = Query::Kind::snapshot, .question = question, .end_node = first_of(subtree + 1)},
        deadline));
  }

  std::vector<RankState> states;
  std::deque<std::pair<Connection, Clock::time_point>> ranks;
  for (int next = node_.rank_of(self()).value_or(Rank{0}) + 1;
       next < node_.size() || !ranks.empty();) {
    if (next < node_.size() && ranks.size() < most_open_in_node) {
      const Clock::time_point limit = std::min(deadline, Clock::now() + time_for_one_rank);
      ranks.emplace_back(
          ask(node_[Rank{next++}], {.kind = Query::Kind::state, .question = question}, limit),
          limit);
    } else {
      collect(ranks.front().first, ranks.front().second, states);
      ranks.pop_front();
    }
  }
  for (Connection& node : nodes) collect(node, deadline, states);
  return states;
}

bool OutOfBand::is_deputy() {
  int next = coordinator() + 1;
  while (next < self() && processes().is_gone(Process{next})) ++next;
  return next == self();
}

Process OutOfBand::superior() {
  const auto leader =
      std::ranges::find_if(leaders(), [&](Process one) { return node_.contains(one); });
  return *leader != self() ? *leader : coordinator();
}

Connection OutOfBand::tell(Process process, Query query) {
  return ask(process, std::move(query), Clock::now() + time_to_tell);
}

const std::vector<Process>& OutOfBand::leaders() {
  const std::size_t gone = count_losses() + processes().count_departures();
  if (std::exchange(gone_, gone) == gone && !leaders_.empty()) return leaders_;
  leaders_.clear();
  std::set<int> nodes;
  for (int process = 0; process < launcher_.size(); ++process) {
    if (processes().is_gone(Process{process})) continue;
    if (nodes.insert(launcher_.host_of(Process{process})).second) leaders_.emplace_back(process);
  }
  return leaders_;
}

Connection OutOfBand::ask(Process process, Query query, Clock::time_point deadline) {
  query.job_key = job_key_;
  return send_query(directory_.connect(process, deadline), std::move(query), deadline);
}

}  // namespace weft::impl::watchdog
