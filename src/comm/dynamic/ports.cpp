#include "comm/dynamic/ports.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <map>
#include <memory>

#include "base/settings.hpp"
#include "comm/calls/addressing.hpp"
#include "comm/dynamic/meeting.hpp"
#include "comm/job.hpp"

namespace weft::impl {
namespace {

using PortName = std::array<char, 256>;

std::mutex ports_mutex;

/// Needs the mutex. It is never destroyed, since a thread may be accepting as the process exits.
auto& open_ports() {
  static auto* const ports = new std::map<std::string, std::shared_ptr<Port>, std::less<>>;
  return *ports;
}

std::shared_ptr<Port> find_port(std::string_view name) {
  const std::lock_guard lock{ports_mutex};
  const auto found = open_ports().find(name);
  if (found == open_ports().end()) fail(Errc::port, "this process has no open port of that name");
  return found->second;
}

Line accept_within(Port& port, TimeLimit limit, const std::function<void()>& meanwhile) {
  std::optional<Line> line = port.accept(limit, meanwhile);
  if (!line)
    fail(Errc::port, "nobody has connected within {} s",
         limit.value_or(settings().join_timeout).count());
  return *std::move(line);
}

CommunicatorPtr meet_over(Communicator& local, Rank root, const std::function<Line()>& open) {
  if (!is_peer(local, root)) refuse_rank(Errc::root, "root", root, local);
  std::optional<Line> line;
  return meet(local, root, [&](const std::string& own) {
    if (!line) line = open();
    return line->swap(own);
  });
}

PortName swap_port_names(int socket, const std::string& own) {
  PortName name{};
  own.copy(name.data(), name.size() - 1);
  if (::send(socket, name.data(), name.size(), MSG_NOSIGNAL) != std::ssize(name)) {
    fail(Errc::argument, "descriptor {} is not a connected socket with room to write", socket);
  }
  for (std::span rest{name.data(), name.size()}; !rest.empty(); poll()) {
    pollfd watched{socket, POLLIN, 0};
    if (::poll(&watched, 1, 1) <= 0) continue;
    const ssize_t count = ::recv(socket, rest.data(), rest.size(), 0);
    if (count <= 0) fail(Errc::port, "the other end of descriptor {} has hung up", socket);
    rest = rest.subspan(count);
  }
  name.back() = '\0';
  return name;
}

}  // namespace

std::string open_port() {
  const auto port = std::make_shared<Port>(Port::Callers::anywhere);
  const std::lock_guard lock{ports_mutex};
  return open_ports().emplace(port->name(), port).first->first;
}

void close_port(std::string_view name) {
  const std::shared_ptr<Port> port = find_port(name);
  const std::lock_guard lock{ports_mutex};
  open_ports().erase(port->name());
}

CommunicatorPtr accept_at_port(Communicator& local, Rank root, const AskRoot& ask) {
  return meet_over(local, root, [&] {
    const PortArguments given = ask();
    const auto require_open = [&] {
      find_port(given.name);
      local.failure.require_none();
    };
    return accept_within(*find_port(given.name), given.limit, require_open);
  });
}

CommunicatorPtr connect_to_port(Communicator& local, Rank root, const AskRoot& ask) {
  return meet_over(local, root, [&] {
    const PortArguments given = ask();
    return Line::call(given.name, given.limit.value_or(settings().join_timeout));
  });
}

// Each end opens a port, and the one with the higher name calls.
CommunicatorPtr join_by_socket(Communicator& alone, int socket) {
  Port own{Port::Callers::anywhere};
  const std::string theirs = swap_port_names(socket, own.name()).data();
  return meet_over(alone, Rank{0}, [&] {
    return own.name() < theirs ? accept_within(
                                     own, settings().join_timeout, [] {})
                               : Line::call(theirs, settings().join_timeout);
  });
}

}  // namespace weft::impl
