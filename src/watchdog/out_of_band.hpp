// How a process reaches the others' watchdog threads, whatever their ranks are doing. Each node's
// first live process is its leader, and the first leader is the coordinator. A snapshot query goes
// down a tree of nodes.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "process/launcher.hpp"
#include "watchdog/wire.hpp"

namespace weft::impl::watchdog {

/// Rank 0 draws the name that the job's sockets show. A fence must follow before any `Directory`.
void publish_job_name(Launcher& launcher);

/// Where the watchdog threads of a job listen. No host name is ever looked up: it may be unknown,
/// or stand for the loopback interface.
class Directory {
 public:
  Directory(Launcher& launcher, Group node);

  /// Listens for other nodes, which can connect after the next fence: at the IP address of this
  /// rank's network device, and failing that at all of the host's. A failure is only logged.
  std::optional<Listener> listen_for_nodes(const std::string& device_address);

  /// If the host has several addresses, the one that last accepted a connection.
  Address address_of(Process process);
  /// Tries each of the process's addresses, until one has worked.
  Connection connect(Process process, Clock::time_point deadline);

 private:
  std::vector<Address>& addresses_of(Process process);

  Launcher& launcher_;
  Group node_;
  std::string job_name_;
  std::map<int, std::vector<Address>> addresses_;
};

class OutOfBand {
 public:
  /// Others can reach this process after the next fence. `device_address` is the IP address of its
  /// network device, if that has one.
  OutOfBand(Launcher& launcher, Group node, std::uint64_t job_key,
            const std::string& device_address);

  [[nodiscard]] Process self() const { return launcher_.self(); }
  [[nodiscard]] std::uint64_t job_key() const { return job_key_; }
  [[nodiscard]] std::vector<int> descriptors() const;

  struct Call {
    Connection connection;
    Query query;
    /// For the answer.
    Clock::time_point deadline;
  };
  /// The next query from this job or its user. Does not wait for the rest of a partial query.
  std::optional<Call> take_call();

  /// For a leader: the states of its node's other ranks, and of the later nodes before `end_node`,
  /// in any order.
  std::vector<RankState> gather(const Question& question, int end_node, Clock::time_point deadline);
  [[nodiscard]] int count_nodes() { return static_cast<int>(leaders().size()); }

  [[nodiscard]] Process coordinator() { return leaders().front(); }
  /// Whether this is the first live process after the coordinator.
  [[nodiscard]] bool is_deputy();
  /// The next hop towards the coordinator: this node's leader, or for a leader the coordinator.
  [[nodiscard]] Process superior();
  /// Waits for no answer.
  Connection tell(Process process, Query query);
  Directory& directory() { return directory_; }

 private:
  /// A connection whose query has not arrived in full.
  struct Caller {
    Connection connection;
    bool is_local;
    Clock::time_point deadline;
  };

  bool accept_caller();
  std::optional<Call> hear_callers();
  const std::vector<Process>& leaders();
  Connection ask(Process process, Query query, Clock::time_point deadline);

  Launcher& launcher_;
  Group node_;
  std::uint64_t job_key_;
  Directory directory_;
  Listener local_;
  std::optional<Listener> remote_;
  /// Ascending. Found on first need, and again after a loss or a departure.
  std::vector<Process> leaders_;
  std::size_t gone_ = 0;
  /// Oldest first.
  std::list<Caller> callers_;
};

}  // namespace weft::impl::watchdog
