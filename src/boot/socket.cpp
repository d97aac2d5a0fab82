// Asks the kernel's files as hwloc does. Loading a whole topology would slow every rank's start.
#include "boot/socket.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <fstream>
#include <optional>

namespace weft::impl {

int own_socket() {
  cpu_set_t cpus{};
  if (::sched_getaffinity(0, sizeof cpus, &cpus) != 0) return -1;
  std::optional<int> own;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    std::ifstream file{
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu)};
    int socket = 0;
    if (!(file >> socket) || own.value_or(socket) != socket) return -1;
    own = socket;
  }
  return own.value_or(-1);
}

}  // namespace weft::impl
