// A job on several hosts, which `mpiexec` leaves to the cluster's own launcher.
#pragma once

#include "cli/mpiexec/request.hpp"

namespace weft::cli {

/// Whether it names other hosts, or is in a Slurm allocation of several nodes and outside any step.
bool spans_hosts(const MpiexecRequest& request);

/// The command of srun, Hydra or PRRTE that does what was asked, with `weft exec` before each
/// program. Throws `Failure` if none of them is installed.
Words cluster_command(MpiexecRequest request);

}  // namespace weft::cli
