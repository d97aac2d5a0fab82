// Sets of a host's processors, by the numbers that the kernel gives them.
#pragma once

#include <sys/types.h>

#include <bitset>

namespace weft::impl {

/// It has the layout of the kernel's masks, and room for the most processors that Linux supports.
using CpuSet = std::bitset<8192>;

/// Where a process, or with 0 the calling thread, may run. Empty if the kernel does not tell.
CpuSet cpus_of(pid_t process);
/// Says whether the kernel allowed it.
bool bind_this_thread(const CpuSet& cpus);

/// The processor socket that this thread is bound to. -1 if it may run on several, or if the
/// system does not say.
int own_socket();

}  // namespace weft::impl
