#include "process/cpus.hpp"

#include <sched.h>

namespace weft::impl {

CpuSet cpus_of(pid_t process) {
  CpuSet cpus;
  ::sched_getaffinity(process, sizeof cpus, reinterpret_cast<cpu_set_t*>(&cpus));
  return cpus;
}

bool bind_this_thread(const CpuSet& cpus) {
  return ::sched_setaffinity(0, sizeof cpus, reinterpret_cast<const cpu_set_t*>(&cpus)) == 0;
}

}  // namespace weft::impl
