#include "process/cpus.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <fstream>
#include <optional>

namespace weft::impl {

CpuSet cpus_of(pid_t process) {
  CpuSet cpus;
  ::sched_getaffinity(process, sizeof cpus, reinterpret_cast<cpu_set_t*>(&cpus));
  return cpus;
}

bool bind_this_thread(const CpuSet& cpus) {
  return ::sched_setaffinity(0, sizeof cpus, reinterpret_cast<const cpu_set_t*>(&cpus)) == 0;
}

// Asks the kernel's files as hwloc does. Loading a whole topology would slow every rank's start.
int own_socket() {
  const CpuSet cpus = cpus_of(0);
  std::optional<int> own;
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    if (!cpus[cpu]) continue;
    std::ifstream file{
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu)};
    int socket = 0;
    if (!(file >> socket) || own.value_or(socket) != socket) return -1;
    own = socket;
  }
  return own.value_or(-1);
}

}  // namespace weft::impl
