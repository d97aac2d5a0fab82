// Where a new communicator's ranks lie, and the allreduce by which they agree on it.
#pragma once

#include "plan/ir/placement.hpp"
#include "plan/select/schedule.hpp"
#include "process/group.hpp"

namespace weft::impl {

struct AgreementPlan {
  /// Without sockets, which are known only once the ranks have met.
  Placement placement;
  Ref<const Schedule> schedule;
};

/// For this process among `ranks`. All calls must give the same size, since recent plans are kept.
AgreementPlan plan_agreement(const Group& ranks, Rank self, Bytes size);

}  // namespace weft::impl
