// What becomes of requests when a peer fails and the job goes on. A request ends only when nothing
// will touch its buffer again, so one that a live peer has matched runs to its end.
#include "p2p/point_to_point.hpp"

#include <utility>

namespace weft::impl {
namespace {

bool is_message_under_way(const Request& request) {
  return (request.kind == Request::Kind::send || request.kind == Request::Kind::receive) &&
         (request.state == Request::State::active || request.observer != nullptr);
}

/// True for a send, and for a receive that has matched an RTS or the head of a stream.
bool has_peer(const Request& request) { return request.remaining != 0; }

}  // namespace

std::exception_ptr FailureState::look_at_new_losses() const {
  const std::lock_guard lock{mutex_};
  const std::size_t losses = count_losses();
  if (!error_) error_ = loss_among(*members, std::exchange(losses_seen_, losses), losses);
  return error_;
}

void PointToPoint::on_peer_failed(Process /*peer*/, const std::exception_ptr& /*error*/) {
  // One review covers all the peers that have failed together.
  if (std::exchange(reviewed_losses_, endpoints_.losses()) == endpoints_.losses()) return;
  std::vector<CommunicatorBase*> told;
  for (Request* const request : requests_.list_taken()) {
    if (!is_message_under_way(*request)) continue;
    const Envelope& key = request->key;
    if (!has_peer(*request) && key.source == any_source && key.traffic() == Traffic::user) {
      told.push_back(request->communicator);
    }
    review(*request);
  }
  for (CommunicatorBase* const communicator : told)
    communicator->failure.acknowledged = endpoints_.losses();
}

void PointToPoint::review(Request& request) {
  const std::exception_ptr error = loss_for(request);
  if (has_peer(request) && endpoints_[request.peer].has_failed()) {
    return requests_.fail_request(request, error ? error : loss_of(request.peer));
  }
  if (!error) return;
  if (request.kind == Request::Kind::send) {
    request.error = error;
    cancel_send(request);
  } else if (request.is_linked()) {
    request.error = error;
    unpost(request);
    requests_.complete(request);
  } else if (!has_peer(request) && provider_matcher_) {
    request.error = error;  // until it turns out to have matched
    provider_matcher_->cancel(request);
  }
}

std::exception_ptr PointToPoint::loss_for(const Request& request) const {
  const Traffic traffic = request.key.traffic();
  if (traffic != Traffic::user && traffic != Traffic::partitioned) {
    return request.communicator->failure.error();
  }
  if (request.kind == Request::Kind::send || traffic == Traffic::partitioned) {
    return endpoints_.loss_in(Group::range(request.peer, 1));
  }
  return loss_for(request.key, *request.communicator);
}

std::exception_ptr PointToPoint::loss_for(const Envelope& key,
                                          const CommunicatorBase& communicator) const {
  if (endpoints_.losses() == 0) return nullptr;
  if (key.source == any_source) {
    return loss_among(*communicator.senders, communicator.failure.acknowledged,
                      endpoints_.losses());
  }
  return endpoints_.loss_in(Group::range((*communicator.senders)[key.source], 1));
}

std::exception_ptr PointToPoint::take_loss_for(const Envelope& key,
                                               CommunicatorBase& communicator) const {
  std::exception_ptr error = loss_for(key, communicator);
  if (error && key.source == any_source) communicator.failure.acknowledged = endpoints_.losses();
  return error;
}

bool PointToPoint::refuse(Request& request) {
  const std::exception_ptr error = loss_for(request);
  if (!error) return false;
  if (request.key.source == any_source)
    request.communicator->failure.acknowledged = endpoints_.losses();
  requests_.fail_request(request, error);
  return true;
}

}  // namespace weft::impl
