// How the ranks of a new communicator agree on its context id and its bank, among themselves alone
// and without blocking.
#pragma once

#include <cstdint>

#include "comm/construction.hpp"
#include "watchdog/collective_log.hpp"

namespace weft::impl {

/// Sets one allocation's messages apart from all others, while the communicator has no id.
struct AllocationTag {
  CommunicatorId parent_id{};
  Traffic traffic{};
  std::uint32_t number = 0;
  /// The allocation fails if this communicator is revoked.
  CommunicatorKey parent_key = 0;
  /// If not empty, it also fails once any of these is lost, since other ranks may not even begin.
  Group parent_members;
};

using Constructor = watchdog::Signature::Other;

/// The allocation tag of the next communicator that all ranks of `parent` make together.
AllocationTag next_allocation(Communicator& parent, Constructor constructor);

/// This process must be in `group`. The request is one of `parent`, and runs in its context.
PendingCommunicator start_allocation(Communicator& parent, const AllocationTag& allocation,
                                     Group group, Group remote_group = {},
                                     Banks banks = Banks::wanted);
CommunicatorPtr allocate_communicator(const AllocationTag& allocation, Group group,
                                      Group remote_group = {});

}  // namespace weft::impl
