#include "comm/context_id_allocation.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "comm/agreement_plan.hpp"
#include "comm/banks.hpp"
#include "comm/calls/requests.hpp"
#include "comm/collective_logging.hpp"
#include "comm/collective_state.hpp"
#include "comm/communicator.hpp"
#include "comm/job_state.hpp"

namespace weft::impl {
namespace {

/// Adds the sockets of this rank's node. All ranks of the communicator must have joined the job.
void add_sockets(CollectiveState& collective_state) {
  const Node& node = job_state().node;
  const std::vector<int>& given = settings().sockets;
  std::vector<int> sockets;
  for (const Process process : neighbours_in(collective_state).members()) {
    sockets.push_back(given.empty() ? node.member(process).socket
                                    : given[node.place_of(process).index % given.size()]);
  }
  if (std::ranges::count(sockets, sockets.front()) < std::ssize(sockets)) {
    collective_state.placement.sockets = std::move(sockets);
  }
}

/// Whether this rank would have the communicator's ranks share banks, one on each node.
bool wants_bank(const CollectiveState& collective_state) {
  return collective_state.may_have_bank && suits_bank(collective_state) &&
         job_state().registry.count_of_banks() < settings().banks;
}

/// What each rank brings to a round. All ranks get back the maximum of each field.
struct IdProposal {
  std::int64_t id;
  std::int64_t negated_id;
  std::int64_t refuses_bank;
  /// Of a new bank, from the node's first rank unless that has a spare one.
  std::int64_t bank_offset;
  /// `Bank::identity`, or 0.
  std::int64_t spare_bank;
  std::int64_t negated_spare_bank;
  std::int64_t serial;
  std::int64_t negated_contexts;
};

/// Is kept above the serial of every communicator that this process has been in.
std::atomic<std::int64_t> next_serial = 0;

void raise_next_serial(std::int64_t used) {
  for (std::int64_t next = next_serial; next <= used;) {
    if (next_serial.compare_exchange_weak(next, used + 1)) return;
  }
}

/// Each rank holds an id that is free on it. If they differ, all move to the highest and try again.
class ContextIdAllocation final : public Task {
 public:
  ContextIdAllocation(Communicator& communicator, const AllocationTag& allocation)
      : communicator_{communicator},
        parent_members_{allocation.parent_members},
        collective_state_{communicator.collective_state()},
        address_{.group = &collective_state_.everyone,
                 .self = job_state().self,
                 .context_id = Envelope::context_id_of(allocation.parent_id, allocation.traffic),
                 .call = allocation.number,
                 .communicator = &communicator},
        operands_{.output = {View::of(&proposal_, sizeof proposal_)},
                  .reduction = {predefined(OperatorKind::max), predefined(Element::int64)}},
        run_{job_state().resources_of(communicator.context()), *this} {
    collective_state_.placement = plan_among(collective_state_.everyone, collective_state_.self);
    communicator.failure.watch(
        parent_members_.size() != 0 ? parent_members_ : collective_state_.everyone,
        allocation.parent_key);
    if (is_for_bank()) spare_ = job_state().registry.take_spare(collective_state_.everyone);
  }

  void start() override {
    ++communicator_.open_requests;
    is_holding_ = true;
    start_round();
  }

  // Other ranks may have succeeded, so a failure leaves the id in use for good.
  Advance advance(Status& /*status*/) override try {
    return advance_rounds();
  } catch (const Error&) {
    communicator_.failure.watch(collective_state_.everyone, 0);
    communicator_.failure.set(std::current_exception());
    throw;
  }

  void dispose() override {
    let_go();
    delete this;
  }

 private:
  Advance advance_rounds() {
    const Advance outcome = run_.advance();
    if (outcome == Advance::ready) return Advance::stalled;  // another round may follow
    if (outcome != Advance::finished) return outcome;
    if (proposal_.id >= envelope_limits.communicators) return start_over();
    if (proposal_.id == -proposal_.negated_id) return settle();
    job_state().registry.renumber(communicator_, next_least_id());
    start_round();
    return Advance::moved;
  }

  void let_go() {
    if (std::exchange(is_holding_, false)) --communicator_.open_requests;
  }

  Placement plan_among(const Group& ranks, Rank self) {
    AgreementPlan plan = plan_agreement(ranks, self, Bytes{sizeof proposal_});
    schedule_ = std::move(plan.schedule);
    return std::move(plan.placement);
  }

  [[nodiscard]] bool is_for_bank() const {
    return !communicator_.is_inter() && wants_bank(collective_state_);
  }

  void start_round() {
    const std::int64_t id = communicator_.id();
    proposal_ = {.id = id,
                 .negated_id = -id,
                 .refuses_bank = is_for_bank() ? 0 : 1,
                 .serial = next_serial++,
                 .negated_contexts = has_guests_ ? -1 : -job_state().usable_contexts()};
    if (proposal_.refuses_bank == 0 && is_one_node()) propose_bank();
    run();
    ++rounds_;
  }

  void propose_bank() {
    const bool is_first = collective_state_.placement.local_rank_of(collective_state_.self) == 0;
    if (is_first && !spare_ && reserved_ == 0) reserved_ = reserve_bank(collective_state_);
    proposal_.bank_offset = static_cast<std::int64_t>(reserved_);
    proposal_.spare_bank = spare_ ? spare_->bank->identity() : 0;
    proposal_.negated_spare_bank = -proposal_.spare_bank;
  }

  void run() {
    run_.assign(*schedule_, operands_, address_);
    run_.start();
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

  /// Says whether the node's ranks have agreed on one.
  bool try_open_bank() {
    if (proposal_.spare_bank != 0 && proposal_.spare_bank == -proposal_.negated_spare_bank) {
      take_over_bank(collective_state_, *spare_);
    } else if (proposal_.bank_offset != 0) {
      open_bank(collective_state_, proposal_.bank_offset);
    } else {
      return false;
    }
    job_state().registry.count_bank();
    return true;
  }

  Advance settle() {
    if (proposal_.refuses_bank == 0 && !try_open_bank()) {
      if (is_one_node() || neighbours_.size() != 0) spare_.reset();  // not all have it
      start_node_round();
      return Advance::moved;
    }
    add_sockets(collective_state_);
    raise_next_serial(proposal_.serial);
    open_log(communicator_, proposal_.serial, maker_);
    let_go();
    communicator_.move_to(
        job_state().context_of(communicator_.id(), static_cast<int>(-proposal_.negated_contexts)));
    return Advance::finished;
  }

  // Each node has a bank of its own, so its ranks run one more allreduce to agree on it.
  void start_node_round() {
    neighbours_ = neighbours_in(collective_state_);
    address_.group = &neighbours_;
    propose_bank();
    plan_among(neighbours_,
               Rank{collective_state_.placement.local_rank_of(collective_state_.self)});
    run();
  }

  Communicator& communicator_;
  Group parent_members_;
  CollectiveState& collective_state_;
  /// Jobs talk to each other only in their first contexts.
  bool has_guests_ = processes().has_guests(collective_state_.everyone);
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
  std::unique_ptr<CollectiveState> spare_;
  FileOffset reserved_ = 0;
  bool is_holding_ = false;
};

}  // namespace

AllocationTag next_allocation(Communicator& parent, Constructor constructor) {
  enter_in_log(parent.collective_state(), watchdog::Signature{.other = constructor});
  CollectiveState& state = parent.collective_state();
  const bool begins_with_gather =
      constructor == Constructor::split || constructor == Constructor::merge;
  return {parent.id(), Traffic::setup, state.allocations++, parent.failure.key(),
          begins_with_gather ? state.everyone : Group{}};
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
  Request& request = start_on(parent, Request::Kind::collective, std::move(task), Caller::waits);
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
