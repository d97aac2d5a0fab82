#include "transport/ofi/tagged_connection.hpp"

#include <algorithm>

#include "transport/ofi/tagged_port.hpp"

namespace weft::impl {

Posted TaggedConnection::post(const Header& header, const View& payload) {
  const std::optional<MatchProtocol> protocol = tagged_.protocol_for(header);
  if (!protocol) return FabricConnection::post(header, payload);
  return post_message(*protocol, {header, payload}) ? Posted::done : Posted::retry;
}

std::size_t TaggedConnection::post_some(std::span<const Packet> packets) {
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
                    first.header.envelope.context_id, first.payload)
               ? 1
               : 0;
  }
  return FabricConnection::post_some({packets.begin(), std::ranges::find_if(packets, is_users)});
}

bool TaggedConnection::post_message(MatchProtocol protocol, const Packet& packet) {
  const bool is_sent =
      window_.ask() &&
      transmit(tagged_.layout().pack(packet.header.envelope, protocol), 0, packet.payload);
  if (is_sent) window_.count_sent(protocol == MatchProtocol::cancellation);
  follow_window();
  return is_sent;
}

bool TaggedConnection::transmit(const MatchBits& bits, std::uint32_t acknowledged,
                                const View& payload) {
  const TaggedHead head{head_.job_key, head_.source, acknowledged};
  return resolve() && note_outcome(port_.outbox.send_tagged(*this, bits, head, payload));
}

std::optional<fi_addr_t> TaggedConnection::find_address() {
  return resolve() ? std::optional{address} : std::nullopt;
}

void TaggedConnection::count_taken(MatchProtocol protocol) {
  window_.count_taken(protocol == MatchProtocol::cancellation);
  follow_window();
}

void TaggedConnection::accept(const MatchWindow::Notice& notice) {
  window_.accept(notice);
  follow_window();
}

void TaggedConnection::send_notice() {
  const MatchWindow::Notice& notice = window_.notice();
  if (transmit(tagged_.layout().pack({}, MatchProtocol::acknowledgement), TaggedHead::notice,
               View::of(&notice, sizeof notice))) {
    window_.count_notice();
  }
}

void TaggedConnection::follow_window() {
  if (!is_listed_ && tend()) tagged_.enlist(*this);
}

bool TaggedConnection::tend() {
  if (window_.is_notice_due()) send_notice();
  is_listed_ = window_.is_notice_due() || window_.needs_draining();
  return is_listed_;
}

}  // namespace weft::impl
