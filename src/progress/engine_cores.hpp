// Where a rank's engine threads run.
#pragma once

#include <cstddef>
#include <vector>

#include "process/cpus.hpp"

struct hwloc_obj;

namespace weft::impl {

struct EngineCores {
  /// Where the rank itself may run.
  CpuSet own;
  /// Where any rank of this host may run.
  CpuSet taken;
  /// Where the job was allowed to run.
  CpuSet given;
  /// The user's choice, if any. The host's engine threads take these in turns.
  std::vector<int> named;
  /// How many engine threads the host has, and how many of them belong to earlier ranks.
  std::size_t threads_on_host = 1;
  std::size_t threads_before = 0;

  /// Binds the calling thread as the rank's engine thread `index`. Says whether nothing else of the
  /// job runs there.
  [[nodiscard]] bool place_this_thread(std::size_t index) const;
};

/// The CPUs of `spare` that lie in the smallest piece of `part` that also holds all of `own`: its
/// core, a cache, its package or the whole.
CpuSet nearest_cpus(const hwloc_obj& part, const CpuSet& own, const CpuSet& spare);

}  // namespace weft::impl
