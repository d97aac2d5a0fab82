// Collectives between the two groups of an intercommunicator.
#pragma once

#include "plan/schedule.hpp"
#include "plan/team.hpp"

namespace weft::impl {

/// Where the two groups lie among the ranks of both.
struct Sides {
  Members local;
  Members remote;
  Rank self{};
};

/// The two directions may carry blocks of different sizes, so a gather, scatter, allgather or
/// all-to-all must come as its v form. Barriers and scans have no such schedule.
Ref<const Schedule> make_schedule_across(const Call& call, const Sides& sides);

}  // namespace weft::impl
