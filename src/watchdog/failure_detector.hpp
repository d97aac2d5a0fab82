// How a job learns that a rank is lost. Its processes form a ring, node by node, and each holds a
// keep-alive connection to the next. The kernel closes that connection when a process dies, and
// tells how long a host has been silent. The news goes round both ways, and the ring reconnects
// across the gap. Revocations travel the same way, and jobs that have met are joined by
// `GuestRings`.
#pragma once

#include <list>
#include <set>

#include "watchdog/guest_rings.hpp"
#include "watchdog/out_of_band.hpp"

namespace weft::impl::watchdog {

class FailureDetector {
 public:
  struct News {
    JobKey job = 0;
    /// Ascending.
    std::vector<int> ranks;
    /// As "rank 2 is lost: its process has ended".
    std::string text;
    /// This process is the one to tell the user.
    bool is_own = false;
    /// The ranks are not lost: they were idle, and have exited.
    bool is_departure = false;
  };

  FailureDetector(const Launcher& launcher, OutOfBand& out_of_band)
      : launcher_{launcher}, out_of_band_{out_of_band} {}

  /// Connects to the next process in the ring. After a transient failure, `check` tries again. A
  /// lasting failure gets one warning.
  void join_ring();
  /// After `leave_ring`. The other ranks may never come back, so they count as idle until they do.
  void expect_departures();
  /// Watches over two groups that have met, of which this process is a member.
  void watch(const Group& ring);
  /// Tells every process that this one is connected with, in the end.
  void spread_revocation(CommunicatorKey key);
  /// Accepts the keep-alive connection that another process has opened with this query.
  void accept(const Query& query, Connection connection);
  /// While this process is idle, the neighbours take its exit as a departure.
  void set_idle(bool is_idle);
  /// Whether the previous process has yet to connect to this one, and is likely to.
  [[nodiscard]] bool awaits_previous() const;
  /// Whether every process that is left would hear of this one's exit.
  [[nodiscard]] bool has_neighbours() const {
    return has_held_ || has_departures_ || !next_in_ring();
  }
  /// The neighbours will not take this process's exit as a loss.
  void leave_ring();

  [[nodiscard]] std::vector<int> descriptors() const;
  /// Returns the news since the last call, which the neighbours have been told already.
  std::vector<News> check();

 private:
  struct KeepAlive {
    ProcessName peer;
    Connection connection;
    bool is_to_next = false;
    /// Of the process at the other end.
    bool is_idle = false;
    /// The last sign of life from that process's host.
    Clock::time_point heard_at = Clock::now();
    bool has_warned = false;
  };

  [[nodiscard]] std::optional<Process> next_in_ring() const;
  [[nodiscard]] bool is_own(JobKey job) const { return job == out_of_band_.job_key(); }
  [[nodiscard]] ProcessName name_of(Process rank) const { return {out_of_band_.job_key(), rank}; }
  /// Only for a peer that this process has connected to.
  [[nodiscard]] Process index_of(ProcessName peer) const;
  Connection connect_to(Process process);
  void connect_to_guests();
  void note_failure_to_connect(Process next, int error);
  void greet(Connection& connection) const;
  void add(KeepAlive keep_alive);
  /// Reconnects, and says whether the peer still accepts connections.
  bool renew(KeepAlive& keep_alive);
  /// Reads what has arrived, and says whether the connection is still up.
  bool listen_to(KeepAlive& keep_alive);
  /// Says whether the peer's host still counts as alive.
  bool check_silence(KeepAlive& keep_alive);
  std::string describe_host(ProcessName peer);
  void note_break(const KeepAlive& keep_alive, int error);
  void hear(KeepAlive& keep_alive, Query query);
  void spread(News news);
  void spread_key(Query::Kind kind, std::uint64_t key);

  const Launcher& launcher_;
  OutOfBand& out_of_band_;
  std::list<KeepAlive> keep_alives_;
  std::set<int> gone_;
  GuestRings guest_rings_;
  /// Something has happened since the guests were last connected to.
  bool are_guests_stale_ = false;
  /// The revocations and ends of jobs that have been passed on.
  std::set<std::pair<Query::Kind, std::uint64_t>> spread_keys_;
  std::vector<News> all_news_;
  std::size_t given_ = 0;
  bool is_idle_ = false;
  bool has_departures_ = false;
  bool has_held_ = false;
  int failures_to_connect_ = 0;
  Clock::time_point next_try_ = Clock::time_point::max();
};

}  // namespace weft::impl::watchdog
