// Collectives between the two groups of an intercommunicator.
#pragma once

#include "plan/ir/team.hpp"
#include "plan/select/schedule.hpp"

namespace weft::impl {

/// Where the two groups lie among the ranks of both.
struct Sides {
  Members local;
  Members remote;
  Rank self{};
};

/// The two directions may carry blocks of different sizes, so a gather, scatter, allgather or
/// all-to-all must come as its v form. Barriers and scans have no such schedule.
Ref<const Schedule> make_inter_schedule(const Call& call, const Sides& sides);

}  // namespace weft::impl
