#include "core/agreement.hpp"

#include <algorithm>

#include "core/activation.hpp"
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
};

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
        schedule_{make_schedule({.kind = Collective::allreduce,
                                 .in_place = true,
                                 .block_size = Bytes{sizeof ballot_},
                                 .element_size = Bytes{sizeof ballot_.id}},
                                {.size = venue_.everyone.size(), .self = venue_.self})},
        run_{communicator.context()} {}

  void start() override {
    ++communicator_.open_requests;
    start_round();
  }

  Advance advance(Status& /*status*/) override {
    const Advance outcome = run_.advance();
    if (outcome != Advance::finished) return outcome;
    if (ballot_.id == -ballot_.negated_id) {
      open_bank();
      return Advance::finished;
    }
    runtime().registry.renumber(communicator_, next_least_id());
    start_round();
    return Advance::moved;
  }

  void dispose() override {
    --communicator_.open_requests;
    delete this;
  }

 private:
  void start_round() {
    const bool wants_bank = communicator_.size() > 1 && !communicator_.is_inter() &&
                            runtime().registry.has_room_for_bank() &&
                            runtime().shares_memory_with(venue_.everyone);
    const FileOffset offset = wants_bank && venue_.self == 0
                                  ? runtime().node.reserve(Bank::size_for(communicator_.size()))
                                  : 0;
    const std::int64_t id = communicator_.id();
    ballot_ = {id, -id, wants_bank ? 0 : 1, static_cast<std::int64_t>(offset)};
    run_.start(*schedule_, operands_, address_);
    ++rounds_;
  }

  // Two agreements that ranks run in opposite orders can leapfrog each other for ever. So later
  // rounds jump ahead, by a distance that differs between agreements and is equal among ranks.
  [[nodiscard]] CommunicatorId next_least_id() const {
    const std::uint64_t seed = (std::uint64_t{address_.channel} << 32 | address_.call) + rounds_;
    const std::uint64_t random = seed * 0x9e3779b97f4a7c15 >> 40;
    const std::uint64_t jump = random % (1U << std::min(rounds_ - 1, 10U));
    return CommunicatorId{static_cast<std::uint32_t>(ballot_.id + jump)};
  }

  void open_bank() {
    if (ballot_.refuses_bank != 0) return;
    venue_.bank =
        std::make_unique<Bank>(runtime().node, ballot_.bank_offset, venue_.everyone, venue_.self);
    runtime().registry.count_bank();
  }

  Communicator& communicator_;
  Venue& venue_;
  CallAddress address_;
  Ballot ballot_{};
  Operands operands_;
  Ref<const Schedule> schedule_;
  GraphRun run_;
  std::uint32_t rounds_ = 0;
};

}  // namespace

Lineage next_offspring(Communicator& parent) {
  return {parent.id(), Traffic::setup, parent.venue().offspring++};
}

PendingCommunicator start_establishing(Communicator* parent, const Lineage& lineage, Group group,
                                       Group remote_group) {
  Runtime& job = runtime();
  const Rank rank = group.rank_of(job.self).value_or(no_rank);
  CommunicatorPtr made =
      job.registry.make(job.context, std::move(group), rank, std::move(remote_group));
  TaskPtr task{new Agreement{*made, lineage}};

  const auto entered = job.context.enter();
  Request& request = new_request(parent != nullptr ? *parent : *made, Request::Kind::collective);
  request.task = std::move(task);
  activate(job.context, request);
  return {std::move(made), &request};
}

CommunicatorPtr establish(const Lineage& lineage, Group group, Group remote_group) {
  auto [made, request] =
      start_establishing(nullptr, lineage, std::move(group), std::move(remote_group));
  wait_and_finish(*request);
  return std::move(made);
}

}  // namespace weft::impl
