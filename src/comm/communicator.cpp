#include "comm/communicator.hpp"

#include "comm/collective_state.hpp"

namespace weft::impl {

Communicator::Communicator(Context& context, Group group, Rank rank, Group remote_group)
    : context_{&context},
      rank_{rank},
      is_inter_{remote_group.size() != 0},
      group_{std::move(group)},
      peers_{is_inter_ ? std::move(remote_group) : group_},
      collective_state_{
          std::make_unique<CollectiveState>(CollectiveState{.everyone = group_, .self = rank})} {
  senders = &peers_;
  if (!is_inter_) return;
  if (group_[Rank{0}] < peers_[Rank{0}]) {
    collective_state_->everyone = group_.united_with(peers_);
  } else {
    collective_state_->everyone = peers_.united_with(group_);
    collective_state_->self = Rank{peers_.size() + rank};
  }
}

Communicator::~Communicator() = default;

void Communicator::set_id(CommunicatorId id) {
  id_ = id;
  collective_state_->context_id = Envelope::context_id_of(id, Traffic::collective);
}

}  // namespace weft::impl
