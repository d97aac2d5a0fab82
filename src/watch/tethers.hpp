// How a job learns that a rank is lost. Its processes form a ring, node by node, and each keeps a
// connection open to the next. The kernel ends that when a process dies, and tells how long a host
// has been silent. The news goes round both ways, and the ring is tied anew across the gap.
#pragma once

#include <list>
#include <set>

#include "watch/switchboard.hpp"

namespace weft::impl::watch {

class Tethers {
 public:
  struct News {
    /// Ascending.
    std::vector<int> ranks;
    /// As "rank 2 is lost: its process has ended".
    std::string text;
    /// This process is the one to tell the user.
    bool is_own = false;
    /// They are not lost: they were idle, and have exited.
    bool is_departure = false;
  };

  Tethers(const Launcher& launcher, Switchboard& switchboard)
      : launcher_{launcher}, switchboard_{switchboard} {}

  /// Ties this process to the next. After a failure that may pass, `check` tries again. It warns
  /// once of one that lasts.
  void tie();
  /// Takes the end that another process has tied to this one.
  void hold(int rank, Connection connection);
  /// While this process is idle, the neighbours take its end as a departure.
  void set_idle(bool is_idle);
  /// Whether the previous process has yet to tie itself to this one, and is likely to.
  [[nodiscard]] bool awaits_previous() const;
  /// Whether every process that is left would hear of this one's end.
  [[nodiscard]] bool has_neighbours() const {
    return has_held_ || has_departures_ || !next_in_ring();
  }
  /// The neighbours will not take this process's end as a loss.
  void untie();

  [[nodiscard]] std::vector<int> descriptors() const;
  /// Gives what has not been given before, which the neighbours have been told.
  std::vector<News> check();

 private:
  struct Tether {
    int rank;
    Connection connection;
    bool leads_on = false;
    /// Of the process at the other end.
    bool is_idle = false;
    /// Its host's last sign of life.
    Clock::time_point heard_at = Clock::now();
    bool has_warned = false;
  };

  [[nodiscard]] std::optional<Process> next_in_ring() const;
  Connection connect_to(Process process);
  void note_failure_to_tie(Process next, int error);
  void greet(Connection& connection) const;
  void add(Tether tether);
  /// Says whether its other end still takes connections.
  bool renew(Tether& tether);
  /// Says whether the tether is still there.
  bool listen_to(Tether& tether);
  /// Says whether its host is still taken to be there.
  bool check_silence(Tether& tether);
  std::string describe_host(int rank);
  void note_break(const Tether& tether, int error);
  void spread(News news);

  const Launcher& launcher_;
  Switchboard& switchboard_;
  std::list<Tether> tethers_;
  std::set<int> gone_;
  std::vector<News> all_news_;
  std::size_t given_ = 0;
  bool is_idle_ = false;
  bool has_departures_ = false;
  bool has_held_ = false;
  int failures_to_tie_ = 0;
  Clock::time_point next_try_ = Clock::time_point::max();
};

}  // namespace weft::impl::watch
