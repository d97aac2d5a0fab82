#pragma once

#include <map>
#include <string>
#include <vector>

#include "process/launcher.hpp"
#include "watchdog/sockets.hpp"

namespace weft::impl::watchdog {

/// Rank 0 draws the name that the job's sockets show. A fence must follow before any `Directory`.
void publish_job_name(Launcher& launcher);
/// Unlike its key, the name is no secret.
std::string look_up_job_name(Launcher& launcher);

/// Where the watchdog threads of a job listen.
class Directory {
 public:
  Directory(Launcher& launcher, Group node);

  /// Listens for other nodes, which can connect after the next fence: at the IP address of this
  /// rank's network device, and failing that at all of the host's. A failure is only logged.
  Socket listen_for_nodes(const std::string& device_address);

  /// For a process of another job.
  void add(Process guest, Address address) { addresses_[guest] = {std::move(address)}; }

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

}  // namespace weft::impl::watchdog
