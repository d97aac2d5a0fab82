// Collectives in their three forms. Each checks the root, and that the sizes this rank gives agree.
#pragma once

#include <span>

#include "coll/operands.hpp"
#include "comm/calls/requests.hpp"
#include "plan/select/schedule.hpp"

namespace weft::impl {

/// `Collective` says which blocks each kind has. A buffer that this rank does not have stays empty.
struct CollectiveCall {
  Collective kind{};
  Rank root{};
  bool in_place = false;
  Operands operands;
  /// For `reduce_scatter`, the size of each rank's share.
  std::span<const Bytes> shares;
  /// It is part of leaving the job, and so matches no call of the program's.
  bool is_last = false;
  /// In a v form, a block that is received may be shorter than its room, though not empty.
  bool allows_spare_room = false;
};

void run_collective(Communicator& communicator, const CollectiveCall& call);
/// For the library itself: treats an intercommunicator as the one group of all its ranks.
void run_among_everyone(Communicator& communicator, const CollectiveCall& call);

void barrier(Communicator& communicator);
void broadcast(Communicator& communicator, const View& data, Rank root);
CollectiveCall allreduce_in_place(const View& values, OperatorKind op, Element element);
/// Starts a collective, for a caller that stays in the library until it has ended.
[[nodiscard]] Request& begin_collective(Communicator& communicator, const CollectiveCall& call);
/// The same for an allreduce in place.
[[nodiscard]] Request& begin_sum(Communicator& communicator, std::uint64_t& value,
                                 bool is_last = false);

/// The communicator's ranks as selection sees them.
TeamInfo team_info_of(const Communicator& communicator);
/// Runs a schedule of the caller's choice, which every rank must have made for the same call.
void run_schedule(Communicator& communicator, const Schedule& schedule, const Operands& operands);

// The request copies the call's spans, and keeps its layouts and its operator alive.
[[nodiscard]] Request* start_collective(Communicator& communicator, const CollectiveCall& call);
[[nodiscard]] Request* persistent_collective(Communicator& communicator,
                                             const CollectiveCall& call);

// For a schedule that the caller has made, which uses no bank.
[[nodiscard]] Request* start_schedule(Communicator& communicator, const Schedule& schedule,
                                      const Operands& operands);
[[nodiscard]] Request* persistent_schedule(Communicator& communicator, const Schedule& schedule,
                                           const Operands& operands);

}  // namespace weft::impl
