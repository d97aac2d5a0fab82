#pragma once

#include "process/launcher.hpp"
#include "process/process_mapping.hpp"

namespace weft::impl {

/// Finds the hosts by their names, for a launcher that does not say where it put the processes.
/// Every process of the job must call it.
ProcessMapping map_by_host_names(Launcher& launcher);

}  // namespace weft::impl
