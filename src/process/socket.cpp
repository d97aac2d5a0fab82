// Asks the kernel's files as hwloc does. Loading a whole topology would slow every rank's start.
#include "process/socket.hpp"

#include <fmt/core.h>

#include <fstream>
#include <optional>

#include "process/cpus.hpp"

namespace weft::impl {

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
