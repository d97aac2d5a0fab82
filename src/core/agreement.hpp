// How the ranks of a new communicator agree on its id and its bank, among themselves alone and
// without blocking.
#pragma once

#include <cstdint>

#include "core/construction.hpp"
#include "watch/ledger.hpp"

namespace weft::impl {

/// Sets one agreement's messages apart from all others, while the communicator has no id.
struct Lineage {
  CommunicatorId parent_id{};
  Traffic traffic{};
  std::uint32_t number = 0;
};

using Making = watch::Signature::Other;

/// The lineage of the next communicator that all ranks of `parent` make together.
Lineage next_offspring(Communicator& parent, Making making);

/// This process must be in `group`. The request is one of `parent`, and runs in its context.
PendingCommunicator start_establishing(Communicator& parent, const Lineage& lineage, Group group,
                                       Group remote_group = {});
CommunicatorPtr establish(const Lineage& lineage, Group group, Group remote_group = {});

}  // namespace weft::impl
