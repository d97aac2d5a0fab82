#include "core/agreement.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "core/activation.hpp"
#include "core/checks.hpp"
#include "core/limits.hpp"
#include "core/placing.hpp"
#include "core/requests.hpp"
#include "core/runtime.hpp"
#include "core/venue.hpp"

namespace weft::impl {
namespace {

/// What each rank brings to a round. They get back the maximum of each member.
struct Ballot {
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

Ref<const Schedule> vote_among(int ranks, Rank self) {
  return make_schedule({.kind = Collective::allreduce,
                        .in_place = true,
                        .block_size = Bytes{sizeof(Ballot)},
                        .element_size = Bytes{sizeof(Ballot::id)}},
                       {.size = ranks, .self = self});
}

/// Each rank holds an id that is free on it. If they differ, all move to the highest and try again.
class Agreement final : public Task {
 public:
  Agreement(Communicator& communicator, const Lineage& lineage)
      : communicator_{communicator},
        venue_{communicator.venue()},
        address_{.group = &venue_.everyone,
                 .self = runtime().self,
                 .channel = Envelope::channel_of(lineage.parent_id, lineage.traffic),
                 .call = lineage.number,
                 .scope = &communicator},
        operands_{.output = {View::of(&ballot_, sizeof ballot_)},
                  .reduction = {predefined(OperatorKind::max), predefined(Element::int64)}},
        schedule_{vote_among(venue_.everyone.size(), venue_.self)},
        run_{communicator.context()} {
    venue_.placement = place_on_nodes(venue_.everyone);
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
    if (ballot_.id >= envelope_limits.communicators) return start_over();
    if (ballot_.id == -ballot_.negated_id) return settle();
    runtime().registry.renumber(communicator_, next_least_id());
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
    const bool is_for_bank = !communicator_.is_inter() && wants_bank(venue_);
    const FileOffset offset = is_for_bank && is_one_node() ? reserve_bank(venue_) : 0;
    const std::int64_t id = communicator_.id();
    ballot_ = {id, -id, is_for_bank ? 0 : 1, static_cast<std::int64_t>(offset), next_serial++};
    run_.start(*schedule_, operands_, address_);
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
    runtime().registry.renumber(communicator_, CommunicatorId{0});
    start_round();
    return Advance::moved;
  }

  // Two agreements that ranks run in opposite orders can leapfrog each other for ever. So later
  // rounds jump ahead, by a distance that differs between agreements and is equal among ranks.
  [[nodiscard]] CommunicatorId next_least_id() const {
    const std::uint64_t seed = (std::uint64_t{address_.channel} << 32 | address_.call) + rounds_;
    const std::uint64_t random = seed * 0x9e3779b97f4a7c15 >> 40;
    const std::uint64_t jump = has_started_over_ ? 0 : random % (1U << std::min(rounds_ - 1, 10U));
    return CommunicatorId{static_cast<std::uint32_t>(ballot_.id + jump)};
  }

  [[nodiscard]] bool is_one_node() const { return venue_.placement.nodes() == 1; }

  Advance settle() {
    if (ballot_.refuses_bank == 0 && !is_one_node() && neighbours_.size() == 0) {
      start_node_round();
      return Advance::moved;
    }
    if (ballot_.refuses_bank == 0) open_bank(venue_, ballot_.bank_offset);
    add_sockets(venue_);
    raise_next_serial(ballot_.serial);
    open_ledger(communicator_, ballot_.serial, maker_);
    let_go();
    communicator_.move_to(runtime().contexts.of(communicator_.id()));
    return Advance::finished;
  }

  // Each node has a bank of its own, so its ranks vote once more among themselves, on where it is.
  void start_node_round() {
    neighbours_ = neighbours_in(venue_);
    address_.group = &neighbours_;
    ballot_.bank_offset = static_cast<std::int64_t>(reserve_bank(venue_));
    schedule_ = vote_among(neighbours_.size(), Rank{venue_.placement.seat_of(venue_.self)});
    run_.start(*schedule_, operands_, address_);
  }

  Communicator& communicator_;
  Venue& venue_;
  CallAddress address_;
  CallSite maker_ = current_call();
  Ballot ballot_{};
  Operands operands_;
  Ref<const Schedule> schedule_;
  GraphRun run_;
  std::uint32_t rounds_ = 0;
  bool has_started_over_ = false;
  /// Empty until the round within the node.
  Group neighbours_;
  bool is_holding_ = false;
};

}  // namespace

Lineage next_offspring(Communicator& parent, Making making) {
  enter_in_ledger(parent.venue(), watch::Signature{.other = making});
  return {parent.id(), Traffic::setup, parent.venue().offspring++};
}

PendingCommunicator start_establishing(Communicator& parent, const Lineage& lineage, Group group,
                                       Group remote_group) {
  Runtime& job = runtime();
  const Rank rank = group.rank_of(job.self).value_or(no_rank);
  Context& context = parent.context();
  CommunicatorPtr made =
      job.registry.make(context, std::move(group), rank, std::move(remote_group));
  TaskPtr task{new Agreement{*made, lineage}};

  const auto entered = context.enter();
  Request& request = new_request(parent, Request::Kind::collective);
  request.task = std::move(task);
  activate(context, request);
  return {std::move(made), &request};
}

CommunicatorPtr establish(const Lineage& lineage, Group group, Group remote_group) {
  Communicator stand_in{runtime().contexts.first(), {}, no_rank, {}};
  auto [made, request] =
      start_establishing(stand_in, lineage, std::move(group), std::move(remote_group));
  wait_and_finish(*request);
  return std::move(made);
}

}  // namespace weft::impl
