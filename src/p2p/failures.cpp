// What becomes of requests when a peer is lost or a communicator is revoked, and the job goes on. A
// request ends only when nothing will touch its buffer again, so one that a live peer has matched
// runs to its end.
#include "p2p/point_to_point.hpp"

#include <algorithm>
#include <utility>

namespace weft::impl {
namespace {

bool is_message_under_way(const Request& request) {
  return (request.kind == Request::Kind::send || request.kind == Request::Kind::receive) &&
         (request.state == Request::State::active || request.observer != nullptr);
}

/// True for a send, and for a receive that has matched an RTS or the head of a stream.
bool has_peer(const Request& request) { return request.remaining != 0; }

bool is_open_wildcard(const Request& request) {
  return request.kind == Request::Kind::receive && !has_peer(request) &&
         request.key.source == any_source && request.key.traffic() == Traffic::user;
}

void acknowledge_by_error(CommunicatorBase& communicator, std::size_t losses) {
  if (!communicator.failure.needs_acknowledgement) communicator.failure.acknowledged = losses;
}

}  // namespace

void PointToPoint::on_peer_failed(Process /*peer*/, const std::exception_ptr& /*error*/) {
  // One review covers all the peers that have failed together.
  if (std::exchange(reviewed_losses_, endpoints_.losses()) != endpoints_.losses()) {
    review_requests();
  }
}

void PointToPoint::review_requests() {
  has_failures_ = true;
  std::vector<CommunicatorBase*> told;
  for (Request* const request : requests_.list_taken()) {
    if (!is_message_under_way(*request) || outlasts_loss(*request)) continue;
    if (is_open_wildcard(*request)) told.push_back(request->communicator);
    review(*request);
  }
  for (CommunicatorBase* const communicator : told) {
    acknowledge_by_error(*communicator, endpoints_.losses());
  }
}

bool PointToPoint::outlasts_loss(const Request& request) const {
  const FailureState& failure = request.communicator->failure;
  return is_open_wildcard(request) && failure.needs_acknowledgement && !failure.is_revoked() &&
         request.observer == nullptr && !provider_matcher_;
}

std::exception_ptr PointToPoint::interruption_of(const Request& receive) const {
  if (!receive.is_linked() || !outlasts_loss(receive)) return nullptr;
  return loss_for(receive.key, *receive.communicator);
}

void PointToPoint::give_up_interrupted(Request& receive) {
  if (interruption_of(receive)) review(receive);
}

void PointToPoint::drop_unexpected(CommunicatorId id) {
  for (UnexpectedMessage& message : unexpected_.all()) {
    if (!message.is_linked() || message.awaits_cts() || message.envelope.communicator() != id ||
        message.envelope.traffic() == Traffic::connection) {
      continue;
    }
    Endpoint& from = endpoints_[message.from];
    if (EagerStreams::is_arriving(message, from)) continue;
    matcher_.remove(message);
    flow_control_.free(from, message.payload.size());
    unexpected_.give_back(message);
  }
}

void PointToPoint::review(Request& request) {
  const std::exception_ptr error = loss_for(request);
  if (has_peer(request) && endpoints_[request.peer].has_failed()) {
    return requests_.fail_request(request, error ? error : loss_of(request.peer));
  }
  if (!error) return;
  if (request.kind == Request::Kind::send) {
    if (!std::exchange(request.error, error)) cancel_send(request);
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
  const FailureState& failure = request.communicator->failure;
  if ((traffic != Traffic::user && traffic != Traffic::partitioned) || failure.is_revoked()) {
    return failure.error();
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
    const std::size_t first =
        std::min(communicator.failure.acknowledged.load(), endpoints_.losses());
    return loss_among(*communicator.senders, first, endpoints_.losses());
  }
  return endpoints_.loss_in(Group::range((*communicator.senders)[key.source], 1));
}

std::exception_ptr PointToPoint::take_loss_for(const Envelope& key,
                                               CommunicatorBase& communicator) const {
  std::exception_ptr error = loss_for(key, communicator);
  if (error && key.source == any_source) acknowledge_by_error(communicator, endpoints_.losses());
  return error;
}

bool PointToPoint::refuse(Request& request) {
  const std::exception_ptr error = outlasts_loss(request) ? nullptr : loss_for(request);
  if (!error) return false;
  if (is_open_wildcard(request)) acknowledge_by_error(*request.communicator, endpoints_.losses());
  requests_.fail_request(request, error);
  return true;
}

}  // namespace weft::impl
