// Starting another job, which meets its parents at a port as it starts up.
#pragma once

#include <functional>
#include <vector>

#include "comm/communicator.hpp"
#include "process/spawn_request.hpp"

namespace weft::impl {

/// Collective. Only `root` is asked for the programs. Returns the intercommunicator to the
/// children.
CommunicatorPtr spawn(Communicator& local, Rank root,
                      const std::function<std::vector<SpawnedProgram>()>& ask);

/// The other side of that, for the world of a job that has a parentage.
CommunicatorPtr meet_parents(Communicator& world, const Parentage& parentage);

/// The full path of a program to spawn in `folder`. A name without a slash is sought in `search`,
/// in `PATH`, in that folder and in this process's own. Throws `Errc::spawn` if it cannot be run.
std::string find_program(const std::string& name, const std::string& folder,
                         const std::string& search);

}  // namespace weft::impl
