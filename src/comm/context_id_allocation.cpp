#include "comm/context_id_allocation.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "comm/calls/requests.hpp"
#include "comm/collective_logging.hpp"
#include "comm/collective_state.hpp"
#include "comm/communicator.hpp"
#include "comm/job_state.hpp"
#include "plan/select/job_policy.hpp"
#include "process/process_table.hpp"

namespace weft::impl {
namespace {

/// Without sockets, which are known only once the ranks have met.
Placement place_on_nodes(const Group& ranks) {
  if (job_state().node.members().size() == processes().size()) {
    return Placement::in_blocks(ranks.size(), ranks.size());
  }
  std::map<std::pair<JobKey, int>, int> first_on_node;
  std::vector<int> nodes(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    nodes[rank] =
        first_on_node.try_emplace(processes().node_of(ranks[Rank{rank}]), rank).first->second;
  }
  return Placement::of(nodes);
}

/// The communicator's ranks that are on this node, in rank order.
Group neighbours_in(const CollectiveState& collective_state) {
  const Placement& placement = collective_state.placement;
  if (placement.nodes() == 1) return collective_state.everyone;
  const int node = placement.node_of(collective_state.self);
  std::vector<Process> members(placement.size_of(node));
  for (int local_rank = 0; local_rank < std::ssize(members); ++local_rank) {
    members[local_rank] = collective_state.everyone[placement.rank_at(node, local_rank)];
  }
  return Group{std::move(members)};
}

/// Adds the sockets of this rank's node. All ranks of the communicator must have joined the job.
void add_sockets(CollectiveState& collective_state) {
  const Node& node = job_state().node;
  const std::vector<int>& given = settings().sockets;
  std::vector<int> sockets;
  for (const Process process : neighbours_in(collective_state).members()) {
    sockets.push_back(given.empty() ? node.member(process).socket
                                    : given[node.index_of(process) % given.size()]);
  }
  if (std::ranges::count(sockets, sockets.front()) < std::ssize(sockets)) {
    collective_state.placement.sockets = std::move(sockets);
  }
}

/// Whether this rank would have the communicator's ranks share banks, one on each node.
bool wants_bank(const CollectiveState& collective_state) {
  return collective_state.may_have_bank && collective_state.placement.widest() > 1 &&
         !settings().is_all_fabric() && job_state().registry.count_of_banks() < settings().banks;
}

/// The first rank of each node reserves its bank. The others get 0.
FileOffset reserve_bank(const CollectiveState& collective_state) {
  const Placement& placement = collective_state.placement;
  if (placement.local_rank_of(collective_state.self) != 0) return 0;
  const int members = placement.size_of(placement.node_of(collective_state.self));
  return job_state().node.reserve(Bank::size_for(members, job_policy().long_ring));
}

void open_bank(CollectiveState& collective_state, FileOffset offset) {
  collective_state.bank =
      std::make_unique<Bank>(job_state().node, offset, neighbours_in(collective_state),
                             Rank{collective_state.placement.local_rank_of(collective_state.self)},
                             job_policy().long_ring);
  job_state().registry.count_bank();
}

/// What each rank brings to a round. All ranks get back the maximum of each field.
struct IdProposal {
  std::int64_t id;
  std::int64_t negated_id;
  std::int64_t refuses_bank;
  std::int64_t bank_offset;
  std::int64_t serial;
};

/// Is kept above the serial of every communicator that this process has been in.
std::atomic<std::int64_t> next_serial = 0;

void raise_next_serial(std::int64_t used) {
  for (std::int64_t next = next_serial; next <= used;) {
    if (next_serial.compare_exchange_weak(next, used + 1)) return;
  }
}

Ref<const Schedule> allreduce_among(int ranks, Rank self) {
  return make_schedule({.kind = Collective::allreduce,
                        .in_place = true,
                        .block_size = Bytes{sizeof(IdProposal)},
                        .element_size = Bytes{sizeof(IdProposal::id)}},
                       {.size = ranks, .self = self});
}

/// Each rank holds an id that is free on it. If they differ, all move to the highest and try again.
class ContextIdAllocation final : public Task {
 public:
  ContextIdAllocation(Communicator& communicator, const AllocationTag& allocation)
      : communicator_{communicator},
        collective_state_{communicator.collective_state()},
        address_{.group = &collective_state_.everyone,
                 .self = job_state().self,
                 .context_id = Envelope::context_id_of(allocation.parent_id, allocation.traffic),
                 .call = allocation.number,
                 .communicator = &communicator},
        operands_{.output = {View::of(&proposal_, sizeof proposal_)},
                  .reduction = {predefined(OperatorKind::max), predefined(Element::int64)}},
        schedule_{allreduce_among(collective_state_.everyone.size(), collective_state_.self)},
        run_{job_state().resources_of(communicator.context())} {
    collective_state_.placement = place_on_nodes(collective_state_.everyone);
  }

  void start() override {
    ++communicator_.open_requests;
    is_holding_ = true;
    start_round();
  }

  Advance advance(Status& /*status*/) override {
    const Advance outcome = run_.advance();
    if (outcome == Advance::ready) return Advance::stalled;  // another round may follow
    if (outcome != Advance::finished) return outcome;
    if (proposal_.id >= envelope_limits.communicators) return start_over();
    if (proposal_.id == -proposal_.negated_id) return settle();
    job_state().registry.renumber(communicator_, next_least_id());
    start_round();
    return Advance::moved;
  }

  void dispose() override {
    let_go();
    delete this;
  }

 private:
  void let_go() {
    if (std::exchange(is_holding_, false)) --communicator_.open_requests;
  }

  void start_round() {
    const bool is_for_bank = !communicator_.is_inter() && wants_bank(collective_state_);
    const FileOffset offset = is_for_bank && is_one_node() ? reserve_bank(collective_state_) : 0;
    const std::int64_t id = communicator_.id();
    proposal_ = {id, -id, is_for_bank ? 0 : 1, static_cast<std::int64_t>(offset), next_serial++};
    run_.assign(*schedule_, operands_, address_);
    run_.start();
    ++rounds_;
  }

  // A rank may hold an id past the limit until here, so that all ranks fail together. Jumps may
  // have passed over ids that are free, so there is one more try without them.
  Advance start_over() {
    if (std::exchange(has_started_over_, true)) {
      fail(Errc::memory,
           "none of the {} communicator ids in this job's WEFT_MATCH_LAYOUT is free on all ranks",
           envelope_limits.communicators);
    }
    job_state().registry.renumber(communicator_, CommunicatorId{0});
    start_round();
    return Advance::moved;
  }

  // Two allocations that ranks run in opposite orders can leapfrog each other for ever. So later
  // rounds jump ahead, by a distance that differs between allocations and is equal among ranks.
  [[nodiscard]] CommunicatorId next_least_id() const {
    const std::uint64_t seed = (std::uint64_t{address_.context_id} << 32 | address_.call) + rounds_;
    const std::uint64_t random = seed * 0x9e3779b97f4a7c15 >> 40;
    const std::uint64_t jump = has_started_over_ ? 0 : random % (1U << std::min(rounds_ - 1, 10U));
    return CommunicatorId{static_cast<std::uint32_t>(proposal_.id + jump)};
  }

  [[nodiscard]] bool is_one_node() const { return collective_state_.placement.nodes() == 1; }

  Advance settle() {
    if (proposal_.refuses_bank == 0 && !is_one_node() && neighbours_.size() == 0) {
      start_node_round();
      return Advance::moved;
    }
    if (proposal_.refuses_bank == 0) open_bank(collective_state_, proposal_.bank_offset);
    add_sockets(collective_state_);
    raise_next_serial(proposal_.serial);
    open_log(communicator_, proposal_.serial, maker_);
    let_go();
    communicator_.move_to(job_state().contexts.of(communicator_.id()));
    return Advance::finished;
  }

  // Each node has a bank of its own, so its ranks run one more allreduce, to learn its offset.
  void start_node_round() {
    neighbours_ = neighbours_in(collective_state_);
    address_.group = &neighbours_;
    proposal_.bank_offset = static_cast<std::int64_t>(reserve_bank(collective_state_));
    schedule_ =
        allreduce_among(neighbours_.size(),
                        Rank{collective_state_.placement.local_rank_of(collective_state_.self)});
    run_.assign(*schedule_, operands_, address_);
    run_.start();
  }

  Communicator& communicator_;
  CollectiveState& collective_state_;
  CallAddress address_;
  CallSite maker_ = current_call();
  IdProposal proposal_{};
  Operands operands_;
  Ref<const Schedule> schedule_;
  DependencyDriver run_;
  std::uint32_t rounds_ = 0;
  bool has_started_over_ = false;
  /// Empty until the round within the node.
  Group neighbours_;
  bool is_holding_ = false;
};

}  // namespace

AllocationTag next_allocation(Communicator& parent, Constructor constructor) {
  enter_in_log(parent.collective_state(), watchdog::Signature{.other = constructor});
  return {parent.id(), Traffic::setup, parent.collective_state().allocations++};
}

PendingCommunicator start_allocation(Communicator& parent, const AllocationTag& allocation,
                                     Group group, Group remote_group, Banks banks) {
  JobState& job = job_state();
  const Rank rank = group.rank_of(job.self).value_or(no_rank);
  Context& context = parent.context();
  CommunicatorPtr made =
      job.registry.make(context, std::move(group), rank, std::move(remote_group));
  made->collective_state().may_have_bank = banks == Banks::wanted;
  TaskPtr task{new ContextIdAllocation{*made, allocation}};

  const auto entered = context.enter();
  Request& request = new_request(parent, Request::Kind::collective);
  request.task = std::move(task);
  activate(context, request);
  return {std::move(made), &request};
}

CommunicatorPtr allocate_communicator(const AllocationTag& allocation, Group group,
                                      Group remote_group) {
  Communicator stand_in{job_state().contexts.first(), {}, no_rank, {}};
  auto [made, request] =
      start_allocation(stand_in, allocation, std::move(group), std::move(remote_group));
  wait_and_finish(*request);
  return std::move(made);
}

}  // namespace weft::impl
