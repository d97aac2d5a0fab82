#include "comm/dynamic/port.hpp"

#include <algorithm>
#include <system_error>

#include "base/error.hpp"
#include "base/hex.hpp"
#include "base/integers.hpp"
#include "base/running_time.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "comm/job.hpp"
#include "transport/whereabouts.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view port_prefix = "weft";
// The owner answers the secret with the first, and a caller that has not given up with the second.
constexpr std::string_view welcome = "welcome";
constexpr std::string_view still_here = "here";
constexpr auto time_to_answer = 10s;
constexpr std::size_t most_strangers = 16;
constexpr std::size_t longest_greeting = 256;
constexpr std::size_t longest_swap = std::size_t{1} << 30;

watchdog::Clock::time_point in(std::chrono::nanoseconds time) {
  return watchdog::Clock::now() + time;
}

/// No sleep of the library's covers these sockets, so a wait for them takes turns with polls.
std::chrono::nanoseconds nap_after(std::chrono::nanoseconds waited) {
  return std::clamp<std::chrono::nanoseconds>(waited / 100, 200us, 10ms);
}

/// Returns the connection after it has said the secret, and then `more`.
watchdog::Connection dial_port(std::string_view name, std::string_view more,
                               std::chrono::seconds limit) {
  const std::vector<std::string_view> parts = split(name, "/");
  const auto number = parts.size() == 4 ? parse_integer<std::uint16_t>(parts[2]) : std::nullopt;
  if (!number || parts[0] != port_prefix)
    fail(Errc::port, "\"{:.60}\" is not the name of a port", name);
  const std::string address = address_at(parts[3], *number);
  auto connection = watchdog::Connection::to(address, in(limit));
  if (!connection) {
    fail(Errc::port, "the port at {} is closed or out of reach: {}", address,
         std::generic_category().message(connection.failure()));
  }
  connection.say(fmt::format("{}{}", parts[1], more), in(limit));
  return connection;
}

}  // namespace

Line::Line(watchdog::Connection connection, Side side)
    : connection_{std::move(connection)}, side_{side} {
  connection_.keep_alive(1s);
}

Line Line::call(std::string_view port_name, std::chrono::seconds limit) {
  const std::chrono::seconds to_connect = std::min(limit, settings().connect_timeout);
  Line line{dial_port(port_name, "", to_connect), Side::caller};
  const std::optional<std::string> answer = line.hear(limit);
  if (!answer && line.connection_.failure() == 0) {
    fail(Errc::port, "nobody has accepted at the port within {} s; see WEFT_JOIN_TIMEOUT",
         limit.count());
  }
  if (answer != welcome) fail(Errc::port, "the port has been closed, or its name is wrong");
  line.connection_.say(std::string{still_here}, in(time_to_answer));
  return line;
}

std::optional<std::string> Line::hear(TimeLimit limit) {
  const std::chrono::seconds longest_silence = settings().host_timeout;
  for (RunningTime waited; connection_.failure() == 0 && (!limit || waited.elapsed() < *limit);
       poll()) {
    if (auto line = connection_.hear(longest_swap, in(nap_after(waited.elapsed())))) return line;
    if (waited.elapsed() > longest_silence && connection_.silence() > longest_silence) break;
  }
  return std::nullopt;
}

// The caller speaks first, since two long lines at once would fill both sockets.
std::string Line::swap(const std::string& own) {
  const auto say = [&] { connection_.say(to_hex(own), in(settings().host_timeout)); };
  if (side_ == Side::caller) say();
  const std::optional<std::string> theirs = hear(std::nullopt);
  if (!theirs) fail(Errc::port, "the other group has hung up, or its host no longer answers");
  if (side_ == Side::owner) say();
  return from_hex(*theirs, "the other group");
}

Port::Port(Callers callers)
    : listener_{callers == Callers::anywhere ? listen_everywhere() : listen_at_host("127.0.0.1")},
      secret_{fmt::format("{:016x}{:016x}", random_word(), random_word())},
      name_{fmt::format("{}/{}/{}/{}", port_prefix, secret_, listener_.port(), own_whereabouts())} {
}

std::optional<Line> Port::accept(TimeLimit limit, const std::function<void()>& meanwhile) {
  for (RunningTime waited; !limit || waited.elapsed() < *limit; poll()) {
    meanwhile();
    if (std::optional<watchdog::Connection> caller = take_caller()) {
      caller->say(std::string{welcome}, in(time_to_answer));
      Line line{*std::move(caller), Line::Side::owner};
      if (line.hear(time_to_answer) == still_here) return line;
      continue;
    }
    pollfd listener{listener_.get(), POLLIN, 0};
    watchdog::poll_until({&listener, 1}, in(nap_after(waited.elapsed())));
  }
  return std::nullopt;
}

std::optional<watchdog::Connection> Port::take_caller() {
  const std::lock_guard lock{mutex_};
  std::optional<watchdog::Connection> admitted;
  for (std::size_t count = 0; count < most_strangers; ++count) {
    callers_.remove_if(
        [&](watchdog::Connection& caller) { return !admitted && hear(caller, admitted); });
    std::optional<watchdog::Connection> caller =
        admitted ? std::nullopt : watchdog::Connection::accept(listener_);
    if (!caller) break;
    if (callers_.size() == most_strangers) callers_.pop_front();
    callers_.push_back(*std::move(caller));
  }
  return admitted;
}

bool Port::hear(watchdog::Connection& caller, std::optional<watchdog::Connection>& admitted) const {
  const std::optional<std::string> line = caller.hear(longest_greeting, in(0s));
  if (!line) return caller.failure() != 0;
  if (*line == secret_) {
    admitted = std::move(caller);
    return true;
  }
  if (!line->starts_with(secret_ + ' ')) return true;
  caller.say(std::string{welcome}, in(time_to_answer));
  fail(Errc::spawn,
       "the processes have ended with status {:.8} before they all joined; each has to call "
       "MPI_Init",
       line->substr(secret_.size() + 1));
}

bool report_end_of_children(std::string_view port_name, int status) try {
  const std::chrono::seconds limit = settings().join_timeout;
  return dial_port(port_name, fmt::format(" {}", status), limit)
             .hear(longest_greeting, in(limit)) == welcome;
} catch (const Error&) {
  return false;
}

}  // namespace weft::impl
