// Decides whether a packet from a network is one that the protocols could have sent just now, so
// that their handlers can trust its ids, lengths and offsets.
#include "message/messenger.hpp"
#include "remote/access.hpp"

namespace weft::impl {
namespace {

bool names_a_message(const Envelope& envelope) {
  return envelope.source >= 0 && envelope.tag != Envelope::open_tag;
}

/// The request that a packet names, if that is or last was with this peer.
const Request* request_with(Process peer, const Header& header, const RequestPool& pool) {
  const Request* const request = pool.find_own(request_in(header));
  return request != nullptr && request->peer == peer ? request : nullptr;
}

// Over a network a send gets one answer, which asks for a stream or for nothing.
bool fits(const Answer& answer, const Request& send) {
  return answer.is_last == 1 && answer.address == 0 &&
         answer.writing == Answer::Writing::attached && answer.offset == 0 &&
         answer.length <= send.data.size;
}

bool continues(const Request& receive, std::uint64_t offset, std::size_t size) {
  return size != 0 && size <= receive.bytes_asked &&
         offset == receive.status.bytes - receive.bytes_asked;
}

}  // namespace

bool Messenger::admits(Process from, const Header& header, std::span<const std::byte> payload) {
  if (header.kind == remote::remote_packet) return remote().admits(from, header, payload);
  switch (header.kind) {
    case PacketKind::eager:
      return names_a_message(header.envelope) &&
             payload.size() <= peers_[from].limits.eager_unmapped;
    case PacketKind::offer:
    case PacketKind::withdraw:
      return names_a_message(header.envelope) && payload.size() == sizeof(Offer);
    case PacketKind::answer: {
      const Request* const send = request_with(from, header, requests_);
      return send != nullptr && send->is_offered && payload.size() == sizeof(Answer) &&
             fits(body_in<Answer>(payload), *send);
    }
    case PacketKind::data: {
      const Request* const receive = request_with(from, header, requests_);
      return receive != nullptr && continues(*receive, value_in(header), payload.size());
    }
    case PacketKind::withdrawn: {
      const Request* const send = request_with(from, header, requests_);
      return send != nullptr && send->is_offered;
    }
    case PacketKind::credit:
      return value_in(header) <=
             options_.credit + peers_[from].credit_borrowed - peers_[from].credit;
    case PacketKind::call:
      return requests_.find_own(request_in(header)) != nullptr &&
             value_in(header) <= CreditReserve::total;
    case PacketKind::payload: {
      Queue<CalledOffer>& called = peers_[from].called;
      return !called.empty() && called.front().sender == request_in(header);
    }
    case PacketKind::written:  // only processes of one node write to each other
      return false;
  }
  return false;
}

}  // namespace weft::impl
