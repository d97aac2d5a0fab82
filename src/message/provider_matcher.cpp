#include "message/provider_matcher.hpp"

#include "boot/group.hpp"
#include "message/messenger.hpp"

namespace weft::impl {
namespace {

// A program that probes will probe again, and each change of sides cancels a batch of sweeps.
constexpr int polls_to_linger = 64;

}  // namespace

ProviderMatcher::ProviderMatcher(Messenger& messenger, MatchingProvider& provider)
    : messenger_{messenger}, provider_{provider} {
  provider.attach(*this, {.eager = PacketKind::eager,
                          .synchronous = PacketKind::offer,
                          .acknowledgement = PacketKind::answer,
                          .withdrawal = PacketKind::withdraw});
}

void ProviderMatcher::post(Request& receive) {
  if (receive.key.traffic() != Traffic::user) return messenger_.matcher_.post(receive);
  if (backlog_.empty() && !provider_.is_sweeping() && hand_over(receive)) return;
  messenger_.matcher_.post(receive);
  add_to_backlog(receive);
  steer_sweeps();
}

void ProviderMatcher::add_to_backlog(Request& receive) {
  if (spare_entries_.empty()) {
    backlog_.emplace_hint(backlog_.end(), receive.posted_at, &receive);
    return;
  }
  Backlog::node_type entry = spare_entries_.pop();
  entry.key() = receive.posted_at;
  entry.mapped() = &receive;
  backlog_.insert(backlog_.end(), std::move(entry));
}

void ProviderMatcher::take_from_backlog(const Request& receive) {
  spare_entries_.push(backlog_.extract(receive.posted_at));
}

void ProviderMatcher::cancel(Request& receive) {
  if (receive.is_linked()) {
    take_from_backlog(receive);
  } else {
    provider_.cancel(receive.id);
  }
}

void ProviderMatcher::fetch_arrivals() {
  lingering_ = polls_to_linger;
  steer_sweeps();
}

bool ProviderMatcher::hand_over(Request& receive) {
  if (provider_.room() == 0) return false;
  std::optional<Process> sender;
  if (receive.key.source != any_source) sender = (*receive.scope->senders)[receive.key.source];
  if (provider_.post(receive.key, sender, receive.id)) return true;
  lingering_ = polls_to_linger;  // or the sweeps would be cancelled at once, for another try
  return false;
}

void ProviderMatcher::hand_over_backlog() {
  while (!backlog_.empty() && hand_over(*backlog_.begin()->second)) {
    messenger_.matcher_.unpost(*backlog_.begin()->second);
    take_from_backlog(*backlog_.begin()->second);
  }
}

void ProviderMatcher::steer_sweeps() {
  // Credit is raised for an offer only once the messenger has seen it.
  const auto is_asked_for = [&] {
    return lingering_ > 0 || provider_.needs_sweeping() || messenger_.credit_reserve_ != nullptr;
  };
  if (!provider_.is_sweeping()) {
    has_cancelled_sweeps_ = false;
    hand_over_backlog();
  } else if (has_cancelled_sweeps_) {
    return;
  } else if (!backlog_.empty() && backlog_.size() <= provider_.room() && !is_asked_for()) {
    has_cancelled_sweeps_ = true;
    return provider_.cancel_sweeps();
  }
  if (!backlog_.empty() || is_asked_for()) provider_.sweep();
}

Link& ProviderMatcher::link_with(Process peer) { return messenger_.link_with(peer).unwrapped(); }

void ProviderMatcher::on_matched(std::uint32_t label, Process from, const Header& header,
                                 std::span<const std::byte> payload) {
  messenger_.receive_packet(*RequestPool::find(RequestId{label}), from, header, payload);
}

void ProviderMatcher::on_returned(std::uint32_t label, bool was_cancelled) {
  Request& receive = *RequestPool::find(RequestId{label});
  if (!was_cancelled) return messenger_.receive(receive);
  receive.status.cancelled = !receive.error;
  messenger_.complete(receive);
}

void ProviderMatcher::on_unmatched(Process from, const Header& header,
                                   std::span<const std::byte> payload) {
  const bool is_message = header.kind == PacketKind::eager || header.kind == PacketKind::offer;
  Request* const receive = is_message ? messenger_.matcher_.take_receive(header.envelope) : nullptr;
  if (receive == nullptr) return messenger_.deliver(from, header, payload);
  take_from_backlog(*receive);
  messenger_.receive_packet(*receive, from, header, payload);
}

void ProviderMatcher::on_polled() {
  if (lingering_ > 0) --lingering_;
  steer_sweeps();
}

}  // namespace weft::impl
