// The flags that job scripts pass to the mpiexec of MPICH or of Open MPI. CLI11 cannot read them:
// long ones have one dash, some take two values, and a colon starts another program.
#pragma once

#include <optional>
#include <string>

#include "cli/launch/launch.hpp"

namespace weft::cli {

struct MpiexecRequest {
  /// An app for which no count was given has 0 ranks. There are no bindings yet.
  JobSpec job;
  std::vector<std::pair<std::string, std::string>> environment;
  Words hosts;
  /// For each app, the slots of the hosts that were named with it.
  std::vector<int> slots;
  std::optional<int> ranks_per_host;
  bool binds = true;
  bool shows_bindings = false;
  /// Flags that tune another MPI, as they were given.
  Words ignored;
};

/// Throws `Failure` for bad flags, and exits after `--help` and `--version`.
MpiexecRequest read_mpiexec_flags(const Words& words);

}  // namespace weft::cli
