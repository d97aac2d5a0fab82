#include "transport/fabric/tagged_link.hpp"

#include <algorithm>

#include "transport/fabric/tagged_port.hpp"

namespace weft::impl {

Posted TaggedLink::post(const Header& header, const View& payload) {
  const std::optional<MatchProtocol> protocol = tagged_.protocol_for(header);
  if (!protocol) return FabricLink::post(header, payload);
  return post_message(*protocol, {header, payload}) ? Posted::done : Posted::retry;
}

std::size_t TaggedLink::post_some(std::span<const Packet> packets) {
  const auto is_users = [&](const Packet& packet) {
    return tagged_.protocol_for(packet.header).has_value();
  };
  const Packet& first = packets.front();
  if (is_users(first)) {
    const auto is_sent = [&](const Packet& packet) {
      const std::optional<MatchProtocol> protocol = tagged_.protocol_for(packet.header);
      return protocol && post_message(*protocol, packet);
    };
    return std::ranges::find_if_not(packets, is_sent) - packets.begin();
  }
  // No window bounds acknowledgements, so a burst of them shares frames and does not pile up.
  if (packets.size() == 1 && tagged_.is_acknowledgement(first.header)) {
    return transmit(tagged_.layout().pack({}, MatchProtocol::acknowledgement),
                    first.header.envelope.channel, first.payload)
               ? 1
               : 0;
  }
  return FabricLink::post_some({packets.begin(), std::ranges::find_if(packets, is_users)});
}

bool TaggedLink::post_message(MatchProtocol protocol, const Packet& packet) {
  const bool is_sent =
      window_.ask() &&
      transmit(tagged_.layout().pack(packet.header.envelope, protocol), 0, packet.payload);
  if (is_sent) window_.count_sent(protocol == MatchProtocol::withdrawal);
  follow_window();
  return is_sent;
}

bool TaggedLink::transmit(const MatchBits& bits, std::uint32_t acknowledged, const View& payload) {
  const TaggedHead head{head_.job_key, head_.source, acknowledged};
  return resolve() && note_outcome(port_.outbox.send_tagged(*this, bits, head, payload));
}

std::optional<fi_addr_t> TaggedLink::find_address() {
  return resolve() ? std::optional{address} : std::nullopt;
}

void TaggedLink::count_taken(MatchProtocol protocol) {
  window_.count_taken(protocol == MatchProtocol::withdrawal);
  follow_window();
}

void TaggedLink::accept(const MatchWindow::Notice& notice) {
  window_.accept(notice);
  follow_window();
}

void TaggedLink::send_notice() {
  const MatchWindow::Notice& notice = window_.notice();
  if (transmit(tagged_.layout().pack({}, MatchProtocol::acknowledgement), TaggedHead::notice,
               View::of(&notice, sizeof notice))) {
    window_.count_notice();
  }
}

void TaggedLink::follow_window() {
  if (!is_listed_ && tend()) tagged_.enlist(*this);
}

bool TaggedLink::tend() {
  if (window_.is_notice_due()) send_notice();
  is_listed_ = window_.is_notice_due() || window_.needs_sweeping();
  return is_listed_;
}

}  // namespace weft::impl
