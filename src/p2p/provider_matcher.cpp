#include "p2p/provider_matcher.hpp"

#include "p2p/point_to_point.hpp"
#include "process/group.hpp"

namespace weft::impl {
namespace {

// A program that probes will probe again, and each switch back cancels a batch of drain receives.
constexpr int polls_to_linger = 64;

}  // namespace

ProviderMatcher::ProviderMatcher(PointToPoint& p2p, MatchingProvider& provider)
    : p2p_{p2p}, provider_{provider} {
  provider.attach(*this, {.eager = PacketKind::eager,
                          .synchronous = PacketKind::rts,
                          .acknowledgement = PacketKind::cts,
                          .cancellation = PacketKind::cancel});
}

void ProviderMatcher::post(Request& receive) {
  if (receive.key.traffic() != Traffic::user) return p2p_.matcher_.post(receive);
  if (backlog_.empty() && !provider_.is_draining() && try_offload(receive)) return;
  p2p_.matcher_.post(receive);
  try {
    backlog_.add(receive);
  } catch (const std::bad_alloc&) {
    p2p_.matcher_.unpost(receive);
    throw;
  }
  steer_drains();
}

void ProviderMatcher::cancel(Request& receive) {
  if (receive.is_linked()) {
    backlog_.remove(receive);
  } else {
    provider_.cancel(receive.id);
  }
}

void ProviderMatcher::fetch_unexpected() {
  lingering_ = polls_to_linger;
  steer_drains();
}

bool ProviderMatcher::try_offload(Request& receive) {
  if (provider_.room() == 0) return false;
  std::optional<Process> sender;
  if (receive.key.source != any_source)
    sender = (*receive.communicator->senders)[receive.key.source];
  if (provider_.post(receive.key, sender, receive.id)) return true;
  lingering_ = polls_to_linger;  // or the drains would be cancelled at once, for another try
  return false;
}

void ProviderMatcher::offload_backlog() {
  while (!backlog_.empty() && try_offload(backlog_.oldest())) {
    p2p_.matcher_.unpost(backlog_.oldest());
    backlog_.remove(backlog_.oldest());
  }
}

void ProviderMatcher::steer_drains() {
  // Flow control can request the payload of an RTS only once that has been drained.
  const auto is_asked_for = [&] {
    return lingering_ > 0 || provider_.needs_draining() || p2p_.flow_control_.is_raised();
  };
  if (!provider_.is_draining()) {
    has_cancelled_drains_ = false;
    offload_backlog();
  } else if (has_cancelled_drains_) {
    return;
  } else if (!backlog_.empty() && backlog_.size() <= provider_.room() && !is_asked_for()) {
    has_cancelled_drains_ = true;
    return provider_.cancel_drains();
  }
  if (!backlog_.empty() || is_asked_for()) provider_.drain();
}

Connection& ProviderMatcher::connection_with(Process peer) {
  return p2p_.endpoints_[peer].connection().unwrapped();
}

void ProviderMatcher::on_matched(std::uint32_t label, Process from, const Header& header,
                                 std::span<const std::byte> payload) {
  p2p_.receive_packet(*RequestPool::find(RequestId{label}), from, header, payload);
}

void ProviderMatcher::on_returned(std::uint32_t label, bool was_cancelled) {
  Request& receive = *RequestPool::find(RequestId{label});
  if (!was_cancelled) return p2p_.receive(receive);
  receive.status.cancelled = !receive.error;
  p2p_.requests_.complete(receive);
}

void ProviderMatcher::on_unmatched(Process from, const Header& header,
                                   std::span<const std::byte> payload) {
  const bool is_message = header.kind == PacketKind::eager || header.kind == PacketKind::rts;
  Request* const receive = is_message ? p2p_.matcher_.take_receive(header.envelope) : nullptr;
  if (receive == nullptr) return p2p_.endpoints_.deliver(from, header, payload);
  backlog_.remove(*receive);
  p2p_.receive_packet(*receive, from, header, payload);
}

void ProviderMatcher::on_polled() {
  if (lingering_ > 0) --lingering_;
  steer_drains();
}

}  // namespace weft::impl
