// How a job learns that a rank is lost. Its processes form a ring, node by node, and each keeps a
// connection open to the next. The kernel ends that when a process dies or a host stops answering.
// The news goes round both ways, and the ring is tied anew across the gap.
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
  };

  Tethers(const Launcher& launcher, Switchboard& switchboard)
      : launcher_{launcher}, switchboard_{switchboard} {}

  /// Ties this process to the next. Says why that failed, unless it is because that one is lost.
  std::optional<std::string> tie();
  /// Takes the end that another process has tied to this one.
  void hold(int rank, Connection connection);
  /// The neighbours will not take this process's end as a loss.
  void untie();

  [[nodiscard]] std::vector<int> descriptors() const;
  /// Does not wait. Gives what has not been given before, which the neighbours have been told.
  std::vector<News> check();

 private:
  struct Tether {
    int rank;
    Connection connection;
    bool leads_on = false;
  };

  [[nodiscard]] std::optional<Process> next_in_ring() const;
  Connection connect_to(Process process);
  void greet(Connection& connection) const;
  void add(Tether tether);
  /// Says whether its other end still takes connections.
  bool renew(Tether& tether);
  /// Says whether the tether is still there.
  bool listen_to(Tether& tether);
  void note_break(int rank, int error, bool is_own);
  void spread(News news);

  const Launcher& launcher_;
  Switchboard& switchboard_;
  std::list<Tether> tethers_;
  std::set<int> lost_;
  std::vector<News> all_news_;
  std::size_t given_ = 0;
};

}  // namespace weft::impl::watch
