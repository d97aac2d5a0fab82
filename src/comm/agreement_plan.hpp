// Where a new communicator's ranks lie, and the allreduce by which they agree on it.
#pragma once

#include "plan/ir/placement.hpp"
#include "plan/select/schedule.hpp"
#include "process/process_mapping.hpp"

namespace weft::impl {

/// In constant space, unless the mapping is irregular.
Placement placement_of(const ProcessMapping& nodes, int ranks);

/// The maximum of some 64-bit integers, over messages. The ranks of a node agree first, so that
/// only its leader talks to other nodes.
Ref<const Schedule> make_agreement(const Placement& placement, Rank self, Bytes size);

struct AgreementPlan {
  /// Without sockets, which are known only once the ranks have met.
  Placement placement;
  Ref<const Schedule> schedule;
};

/// For this process among `ranks`. All calls must give the same size, since recent plans are kept.
AgreementPlan plan_agreement(const Group& ranks, Rank self, Bytes size);

}  // namespace weft::impl
