// The banks of a communicator: its own on each node, and one for each of its persistent calls.
#pragma once

#include <memory>

#include "coll/collective_task.hpp"
#include "comm/collective_state.hpp"

namespace weft::impl {

/// The communicator's ranks that are on this node, in rank order.
Group neighbours_in(const CollectiveState& state);

/// Whether the settings and the placement allow a bank. All ranks agree.
bool suits_bank(const CollectiveState& state);
/// For the first rank of each node, which tells the others.
FileOffset reserve_bank(const CollectiveState& state);
void open_bank(CollectiveState& state, FileOffset offset);
/// Moves the bank of a freed communicator of the same ranks, and all that was made for it.
void take_over_bank(CollectiveState& state, CollectiveState& freed);

// Ranks make persistent calls in one order, so each finds the same offset behind the bank with no
// message. They free those calls in any order, so no offset is used twice.
bool has_room_for_persistent(const CollectiveState& state, const Schedule& schedule);
/// Null for a schedule that needs none. There must be room.
std::unique_ptr<PersistentBank> open_persistent_bank(CollectiveState& state,
                                                     const Schedule& schedule);

}  // namespace weft::impl
