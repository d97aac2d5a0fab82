#include "core/communicator.hpp"

#include "core/venue.hpp"

namespace weft::impl {

Communicator::Communicator(Context& context, Group group, Rank rank, Group remote_group)
    : context_{&context},
      rank_{rank},
      is_inter_{remote_group.size() != 0},
      group_{std::move(group)},
      peers_{is_inter_ ? std::move(remote_group) : group_},
      venue_{std::make_unique<Venue>(Venue{.everyone = group_, .self = rank})} {
  senders = &peers_;
  if (!is_inter_) return;
  if (group_[Rank{0}] < peers_[Rank{0}]) {
    venue_->everyone = group_.united_with(peers_);
  } else {
    venue_->everyone = peers_.united_with(group_);
    venue_->self = Rank{peers_.size() + rank};
  }
}

Communicator::~Communicator() = default;

void Communicator::set_id(CommunicatorId id) {
  id_ = id;
  venue_->channel = Envelope::channel_of(id, Traffic::collective);
}

}  // namespace weft::impl
