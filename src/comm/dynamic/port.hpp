// A TCP port at which one leader waits for another, and the line between the two. A port's name has
// its address and a secret. A caller says the secret first, and without it is told nothing.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "watchdog/sockets.hpp"

namespace weft::impl {

using TimeLimit = std::optional<std::chrono::seconds>;

/// While it waits, the library's other work goes on. Its errors are `Errc::port`.
class Line {
 public:
  /// Returns once the port's owner has accepted the call.
  static Line call(std::string_view port_name, std::chrono::seconds limit);

  /// As a meeting's `Swap`.
  std::string swap(const std::string& own);

 private:
  friend class Port;
  enum class Side : bool { caller, owner };

  Line(watchdog::Connection connection, Side side);
  std::optional<std::string> hear(TimeLimit limit);

  watchdog::Connection connection_;
  Side side_;
};

class Port {
 public:
  enum class Callers : bool { on_this_host, anywhere };
  explicit Port(Callers callers);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Nothing once the time is up. It calls `meanwhile` every few milliseconds. Throws `Errc::spawn`
  /// if a launcher has called `report_end_of_children`. Any thread may call it.
  std::optional<Line> accept(TimeLimit limit, const std::function<void()>& meanwhile);

 private:
  std::optional<watchdog::Connection> take_caller();
  /// Says whether the caller has been dealt with. One that has the secret goes to `admitted`.
  bool hear(watchdog::Connection& caller, std::optional<watchdog::Connection>& admitted) const;

  Socket listener_;
  std::string secret_;
  std::string name_;
  std::mutex mutex_;
  /// Those who have yet to say the secret, oldest first.
  std::list<watchdog::Connection> callers_;
};

/// For the launcher of spawned processes, once they have all ended. Says whether their parent was
/// still waiting for them, and so has got this as the error of its call.
bool report_end_of_children(std::string_view port_name, int status);

}  // namespace weft::impl
