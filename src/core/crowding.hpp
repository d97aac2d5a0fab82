// Whether a real host's ranks outnumber their cores, where `WEFT_NODES` has split the host and so
// no node's shared memory can tell.
#pragma once

#include "boot/group.hpp"
#include "boot/launcher.hpp"

namespace weft::impl {

/// Call this before a fence.
void publish_cores(Launcher& launcher);

/// Call this after that fence, with the processes of this one's real host.
bool outnumber_their_cores(Launcher& launcher, const Group& processes);

}  // namespace weft::impl
