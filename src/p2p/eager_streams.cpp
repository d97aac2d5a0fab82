#include "p2p/eager_streams.hpp"

#include <algorithm>

namespace weft::impl {
namespace {

bool continues(const P2pState::Inflow& inflow, const Header& header) {
  return header.size != 0 && header.size <= inflow.size - inflow.arrived &&
         value_in(header) == inflow.arrived;
}

/// As much of the next bytes' place as the target has.
View next_of(const P2pState::Inflow& inflow, std::size_t size) {
  if (inflow.arrived >= inflow.target.size) return {};
  return inflow.target.part(inflow.arrived, std::min(size, inflow.target.size - inflow.arrived));
}

}  // namespace

EagerStreams::EagerStreams(EndpointTable& endpoints, RequestPool& requests,
                           FlowControl& flow_control)
    : requests_{requests}, flow_control_{flow_control} {
  endpoints.set_stream_handler<&EagerStreams::on_data>(*this, PacketKind::eager_data);
}

void EagerStreams::send(Request& send, Endpoint& to) {
  const EagerHead head{send.data.size};
  to.send_with_stream({PacketKind::eager_head, 0, send.key}, View::of(&head, sizeof head),
                      PendingSend::stream(header_of(PacketKind::eager_data, 0), send.data,
                                          to.limits().payload, requests_.hold_open(send)));
}

bool EagerStreams::admits_head(Endpoint& from, Payload payload) {
  const std::uint64_t size = body_in<EagerHead>(payload).size;
  return payload.size() == sizeof(EagerHead) && size != 0 && size <= longest_streamed &&
         P2pState::of(from).inflow.size == 0;
}

void EagerStreams::receive(Request& receive, Endpoint& from, std::size_t size) {
  receive.peer = from.peer();
  receive.remaining = 1;
  P2pState::of(from).inflow = {
      .receive = &receive, .target = receive.data.part(0, receive.status.bytes), .size = size};
}

void EagerStreams::keep(UnexpectedMessage& message, Endpoint& from) {
  const std::span room = message.payload;
  P2pState::of(from).inflow = {
      .message = &message, .target = View::of(room.data(), room.size()), .size = room.size()};
}

void EagerStreams::take_over(Request& receive, Endpoint& from) {
  P2pState::Inflow& inflow = P2pState::of(from).inflow;
  const P2pState::Inflow kept = inflow;
  copy(receive.data,
       kept.target.part(0, std::min<std::size_t>(kept.arrived, receive.status.bytes)));
  EagerStreams::receive(receive, from, kept.size);
  inflow.arrived = kept.arrived;
}

bool EagerStreams::admits(Endpoint& from, const Header& header, Payload /*payload*/) {
  return continues(P2pState::of(from).inflow, header);
}

View EagerStreams::place_for(Endpoint& from, const Header& header) {
  const P2pState::Inflow& inflow = P2pState::of(from).inflow;
  return continues(inflow, header) ? next_of(inflow, header.size) : View{};
}

void EagerStreams::on_data(Endpoint& from, const Header& /*header*/, Payload payload) {
  P2pState::Inflow& inflow = P2pState::of(from).inflow;
  const View place = next_of(inflow, payload.size());
  store(place, payload.first(place.size));
  inflow.arrived += payload.size();
  if (inflow.arrived != inflow.size) return;
  const P2pState::Inflow whole = std::exchange(inflow, {});
  if (whole.receive == nullptr) return;
  requests_.settle(*whole.receive, 1);
  flow_control_.free(from, whole.size);
}

}  // namespace weft::impl
