// What becomes of requests when a process is lost and the job goes on. A request ends only when
// nothing will touch its buffer again, so one that a live peer has matched runs to its end.
#include "message/messenger.hpp"
#include "remote/access.hpp"

namespace weft::impl {
namespace {

// Enough for all that a dead peer can have left in its link, though live ones keep sending.
constexpr int polls_to_drain = 1024;

bool is_message_under_way(const Request& request) {
  return (request.kind == Request::Kind::send || request.kind == Request::Kind::receive) &&
         (request.state == Request::State::active || request.observer != nullptr);
}

/// It is a send, or a receive that has matched an offer.
bool has_partner(const Request& request) { return request.remaining != 0; }

}  // namespace

void Messenger::accept_losses() {
  const std::vector<Loss> news = list_losses(losses_);
  for (int polls = 0; polls < polls_to_drain && poll();) ++polls;
  losses_ += news.size();
  for (const Loss& loss : news) drop_peer(peers_[loss.process], loss.error());

  std::vector<Scope*> told;
  for (Request* const request : requests_.list_taken()) {
    if (!is_message_under_way(*request)) continue;
    const Envelope& key = request->key;
    if (!has_partner(*request) && key.source == any_source && key.traffic() == Traffic::user) {
      told.push_back(request->scope);
    }
    review(*request);
  }
  for (Scope* const scope : told) scope->told_losses = losses_;
}

void Messenger::drop_peer(Peer& peer, const std::exception_ptr& error) {
  peer.is_lost = true;
  if (peer.link) peer.link->sever();
  peer.credit = 0;
  peer.held = {};
  peer.streams = {};
  peer.departures = {};
  if (remote_) remote_->lose(peer.process);
  for (LossListener& listener : listeners_) listener.on_loss(peer.process, error);
}

void Messenger::review(Request& request) {
  const std::exception_ptr error = loss_for(request);
  if (has_partner(request) && peers_[request.peer].is_lost) {
    return fail_request(request, error ? error : loss_of(request.peer));
  }
  if (!error) return;
  if (request.kind == Request::Kind::send) {
    request.error = error;
    cancel_send(request);
  } else if (request.is_linked()) {
    request.error = error;
    unpost(request);
    complete(request);
  } else if (!has_partner(request) && provider_matcher_) {
    request.error = error;  // until it turns out to have matched
    provider_matcher_->cancel(request);
  }
}

std::exception_ptr Messenger::loss_for(const Request& request) const {
  if (const Group* const party = request.observer ? request.observer->party() : nullptr) {
    return loss_in(*party);
  }
  if (request.kind == Request::Kind::send) return loss_in(Group::range(request.peer, 1));
  return loss_for(request.key, *request.scope);
}

std::exception_ptr Messenger::loss_for(const Envelope& key, const Scope& scope) const {
  if (losses_ == 0 || key.traffic() != Traffic::user) return nullptr;
  if (key.source == any_source) return loss_among(*scope.senders, scope.told_losses, losses_);
  return loss_in(Group::range((*scope.senders)[key.source], 1));
}

std::exception_ptr Messenger::take_loss_for(const Envelope& key, Scope& scope) const {
  std::exception_ptr error = loss_for(key, scope);
  if (error && key.source == any_source) scope.told_losses = losses_;
  return error;
}

bool Messenger::refuse(Request& request) {
  const std::exception_ptr error = loss_for(request);
  if (!error) return false;
  if (request.key.source == any_source) request.scope->told_losses = losses_;
  fail_request(request, error);
  return true;
}

void Messenger::fail_request(Request& request, std::exception_ptr error) {
  request.error = std::move(error);
  request.remaining = 0;
  request.bytes_asked = 0;
  request.is_offered = false;
  request.route = Route::unmeasured;
  request.exposure.reset();
  complete(request);
}

}  // namespace weft::impl
