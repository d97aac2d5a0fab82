// Looking at a message before receiving it.
#include "core/addressing.hpp"
#include "core/awaiting.hpp"
#include "core/job.hpp"
#include "core/messages.hpp"

namespace weft::impl {
namespace {

/// Fills in `status` and calls `found(arrival)`, with null for `no_rank`, if there is a match.
template <class Found>
bool look(Communicator& communicator, const Envelope& key, Status& status, const Found& found) {
  const auto entered = communicator.context().enter();
  Arrival* arrival = nullptr;
  if (key.source == no_rank) {
    status = {.source = no_rank};
  } else {
    arrival = communicator.context().messenger().peek(key);
    if (arrival == nullptr) {
      const auto loss = communicator.context().messenger().take_loss_for(key, communicator);
      if (loss) std::rethrow_exception(loss);
      return false;
    }
    status = status_of(arrival->envelope, arrival->offer.size);
  }
  found(arrival);
  return true;
}

bool look(Communicator& communicator, const Envelope& key, Status& status) {
  return look(communicator, key, status, [](Arrival*) {});
}

Request* look_and_claim(Communicator& communicator, const Envelope& key, Status& status) {
  Request* request = nullptr;
  look(communicator, key, status, [&](Arrival* arrival) {
    request = &new_request(communicator, Request::Kind::claim);
    request->key = key;
    request->claimed = arrival;
    if (arrival != nullptr) communicator.context().messenger().claim(*arrival);
  });
  return request;
}

}  // namespace

std::optional<Status> try_probe(Communicator& communicator, Rank source, Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  Status status;
  if (look(communicator, key, status)) return status;
  poll();
  return look(communicator, key, status) ? std::optional{status} : std::nullopt;
}

Status probe(Communicator& communicator, Rank source, Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  Status status;
  communicator.context().wait_until([&] { return look(communicator, key, status); },
                                    [&] { return awaiting_message(communicator, key); });
  return status;
}

Request* try_claim(Communicator& communicator, Rank source, Tag tag, Status& status) {
  const Envelope key = address_receive(communicator, source, tag);
  if (Request* const request = look_and_claim(communicator, key, status)) return request;
  poll();
  return look_and_claim(communicator, key, status);
}

Request& claim(Communicator& communicator, Rank source, Tag tag, Status& status) {
  const Envelope key = address_receive(communicator, source, tag);
  Request* request = nullptr;
  communicator.context().wait_until(
      [&] {
        request = look_and_claim(communicator, key, status);
        return request != nullptr;
      },
      [&] { return awaiting_message(communicator, key); });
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
  context.messenger().receive_arrival(claimed, *claimed.claimed);
}

}  // namespace weft::impl
