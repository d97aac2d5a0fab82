// Which processors the ranks of this real host run on, and which they leave for the engine.
#pragma once

#include "process/launcher.hpp"
#include "progress/engine_cores.hpp"
#include "transport/shm/node.hpp"

namespace weft::impl {

/// Called before a fence. Ranks that are only treated as being on different nodes share processors
/// but no memory, so they tell each other through the launcher.
void publish_cores(Launcher& launcher);

struct HostUse {
  EngineCores cores;
  /// The ranks outnumber their processors.
  bool is_oversubscribed = true;
};

/// `ranks` are those of this real host. All must have started.
HostUse survey_host(Launcher& launcher, const Node& node, const Group& ranks);

}  // namespace weft::impl
