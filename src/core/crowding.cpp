#include "core/crowding.hpp"

#include <sched.h>

#include <algorithm>
#include <cstring>

namespace weft::impl {

void publish_cores(Launcher& launcher) {
  cpu_set_t cores{};
  ::sched_getaffinity(0, sizeof cores, &cores);
  launcher.publish("cores", {reinterpret_cast<const char*>(&cores), sizeof cores});
}

bool outnumber_their_cores(Launcher& launcher, const Group& processes) {
  cpu_set_t all{};
  for (const Process process : processes.members()) {
    const std::string bytes = launcher.lookup(process, "cores");
    cpu_set_t cores{};
    std::memcpy(&cores, bytes.data(), std::min(bytes.size(), sizeof cores));
    CPU_OR(&all, &all, &cores);
  }
  return CPU_COUNT(&all) < processes.size();
}

}  // namespace weft::impl
