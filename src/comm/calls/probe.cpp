// Looking at a message before receiving it.
#include "comm/calls/addressing.hpp"
#include "comm/calls/messages.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/job.hpp"

namespace weft::impl {
namespace {

/// Fills in `status` and calls `found(unexpected)`, with null for `no_rank`, if there is a match.
template <class Found>
bool look(Communicator& communicator, const Envelope& key, Status& status, const Found& found) {
  if (communicator.failure.is_revoked()) communicator.failure.require_none();
  const auto entered = communicator.context().enter();
  UnexpectedMessage* unexpected = nullptr;
  if (key.source == no_rank) {
    status = {.source = no_rank};
  } else {
    unexpected = communicator.context().p2p().peek(key);
    if (unexpected == nullptr) {
      const auto loss = communicator.context().p2p().take_loss_for(key, communicator);
      if (loss) std::rethrow_exception(loss);
      return false;
    }
    status = status_of(unexpected->envelope, unexpected->rts.size);
  }
  found(unexpected);
  return true;
}

bool look(Communicator& communicator, const Envelope& key, Status& status) {
  return look(communicator, key, status, [](UnexpectedMessage*) {});
}

void wait_for_message(Communicator& communicator, const Envelope& key, const Status& status,
                      const auto& is_found) {
  communicator.context().wait_until(
      is_found, Described{[&] { return awaiting_message(communicator, key); },
                          [&] { return holdup_of_message(communicator, key); }});
  if (is_observing() && is_peer(communicator, status.source)) {
    note_partner(communicator.peers()[status.source]);
  }
}

Request* look_and_claim(Communicator& communicator, const Envelope& key, Status& status) {
  Request* request = nullptr;
  look(communicator, key, status, [&](UnexpectedMessage* unexpected) {
    request = &new_request(communicator, Request::Kind::claim);
    request->key = key;
    request->claimed = unexpected;
    if (unexpected != nullptr) communicator.context().p2p().claim(*unexpected);
  });
  return request;
}

}  // namespace

std::optional<Status> try_probe(Communicator& communicator, Rank source, Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  Status status;
  if (look(communicator, key, status)) return status;
  poll(communicator.context());
  return look(communicator, key, status) ? std::optional{status} : std::nullopt;
}

Status probe(Communicator& communicator, Rank source, Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  Status status;
  wait_for_message(communicator, key, status, [&] { return look(communicator, key, status); });
  return status;
}

Request* try_claim(Communicator& communicator, Rank source, Tag tag, Status& status) {
  const Envelope key = address_receive(communicator, source, tag);
  if (Request* const request = look_and_claim(communicator, key, status)) return request;
  poll(communicator.context());
  return look_and_claim(communicator, key, status);
}

Request& claim(Communicator& communicator, Rank source, Tag tag, Status& status) {
  const Envelope key = address_receive(communicator, source, tag);
  Request* request = nullptr;
  wait_for_message(communicator, key, status, [&] {
    request = look_and_claim(communicator, key, status);
    return request != nullptr;
  });
  return *request;
}

bool is_claim(const Request& request) { return request.kind == Request::Kind::claim; }

void receive_claimed(Request& claimed, const View& data) {
  Context& context = communicator_of(claimed).context();
  const auto entered = context.enter();
  claimed.kind = Request::Kind::receive;
  attach(claimed, data);
  if (claimed.claimed == nullptr) return activate(context, claimed);
  claimed.state.store(Request::State::active, std::memory_order_relaxed);
  context.p2p().receive_unexpected(claimed, *claimed.claimed);
}

}  // namespace weft::impl
